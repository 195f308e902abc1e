"""Claude Code's events, sent to our hook."""

import json


def send(repo, name, code, env=None, now=None, **fields):
    event = json.dumps(
        {"hook_event_name": name, "cwd": str(repo.root), "session_id": "s", **fields}
    )
    result = repo("hook", "claude-code", stdin=event, code=code, env=env, now=now, cwd="/")
    return result.stdout + result.stderr


def edit(repo, path, code, **options):
    return send(
        repo,
        "PreToolUse",
        code,
        tool_name="Write",
        tool_input={"file_path": str(repo / path)},
        **options,
    )


def start(repo, prompt="[loop: ci-sweeper] go", code=0, **options):
    transcript = str(repo / "../s.jsonl")
    return send(
        repo, "UserPromptSubmit", code, prompt=prompt, transcript_path=transcript, **options
    )
