"""Stands in for `claude` and `codex`: it calls the installed hooks, and makes one request.

Its work is to leave a question for a person in STATE.md.
"""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

TOKENS = 31_000
HOOK_FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}


def hooks_allow(client, event):
    path = Path(HOOK_FILES[client])
    hooks = json.loads(path.read_text())["hooks"] if path.exists() else {}
    for group in hooks.get(event["hook_event_name"], []):
        line = group["hooks"][0]["command"]
        answer = subprocess.run(
            line, shell=True, input=json.dumps(event), stdout=subprocess.PIPE, text=True
        )
        if answer.returncode == 2 or '"block"' in answer.stdout:
            return False
    return True


def request(client, session):
    """Its row in the transcript."""
    usage = {"output_tokens": TOKENS}
    row = {"type": "assistant", "session_id": session, "message": {"id": "m", "usage": usage}}
    if client == "codex":
        row = {"type": "token_usage_record", "payload": {"response_id": "m", "usage": usage}}
    return json.dumps(row | {"timestamp": time.strftime("%FT%TZ", time.gmtime(time.time() + 1))})


def main(client, prompt):
    if prompt == "--version":
        return
    session = str(uuid.uuid4())
    transcript = Path.home() / f"{session}.jsonl"
    event = {"session_id": session, "cwd": os.getcwd(), "transcript_path": str(transcript)}
    if hooks_allow(client, event | {"hook_event_name": "UserPromptSubmit", "prompt": prompt}):
        transcript.write_text(request(client, session) + "\n")
        print(request(client, session))
        with open("STATE.md", "a") as notes:
            notes.write("\n## Human Inbox\n\n- Choose a licence\n")
        hooks_allow(client, event | {"hook_event_name": "Stop"})
    hooks_allow(client, event | {"hook_event_name": "SessionEnd"})


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[-1])
