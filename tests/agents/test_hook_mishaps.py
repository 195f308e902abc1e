"""When a hook fails, a loop is stopped and a person is not."""

import json
import subprocess
import time
from datetime import UTC, datetime

import pytest
from hook_events import edit, send, start

from loopstate.agents import hooked_run
from loopstate.read.site import hooked_run_files


def test_a_loops_prompt_is_denied_however_the_hook_fails(repo):
    start(repo, "/loop 15m Run the CI Sweeper skill")
    repo.write(".git/loopstate/ledger.sqlite3", "no ledger" * 100)
    assert "ledger" in start(repo, "Run the CI Sweeper skill", code=2)


def test_a_person_goes_on_although_the_last_hooked_run_cannot_be_logged(repo):
    start(repo)
    ledger = repo / ".git/loopstate/ledger.sqlite3"
    sound = ledger.read_bytes()
    ledger.write_bytes(b"no ledger" * 100)
    send(repo, "Stop", 0)
    start(repo, "Why is the ledger broken?")
    assert edit(repo, ".env", 0) == ""
    ledger.write_bytes(sound)
    start(repo, "Thanks.")
    assert [line["outcome"] for line in repo.entries()] == ["success"]


def test_a_result_that_waits_for_the_remote_is_handed_over_once(server):
    clone = server.clone("one")
    start(clone)
    server.kill()
    assert "is kept" in send(clone, "Stop", 0)
    send(clone, "SessionEnd", 0)
    assert len(json.loads(clone.read(".git/loopstate/undelivered.json"))) == 1


def test_work_after_a_logged_hooked_run_is_denied_if_it_cannot_be_judged(repo):
    start(repo)
    send(repo, "Stop", 0)
    repo.write("STATE.md", "<<<<<<< ours\nloop-pause-all\n")
    assert "STATE.md:1" in edit(repo, ".env", 2)


def test_a_refused_hooked_run_leaves_no_file(repo):
    repo("pause")
    start(repo, code=2)
    assert not list(repo.root.glob(".git/loopstate/session-*"))


@pytest.mark.parametrize(
    ("program", "prompt", "key"),
    [
        (None, "hi", "systemMessage"),
        (None, "[loop: a]", "reason"),
        ("exec /a/deleted/python", "[loop: a]", "reason"),
        ("echo No module named loopstate >&2; exit 1", "[loop: a]", "reason"),
    ],
)
def test_a_hook_that_cannot_start_us_says_so(repo, bare_path, program, prompt, key):
    repo("init", "--claude-hook")
    if program:
        repo.write(".git/loopstate/bin/loopstate", f"#!/bin/sh\n{program}\n")
    else:
        (repo / ".git/loopstate/bin/loopstate").unlink()
    (group,) = json.loads(repo.read(".claude/settings.json"))["hooks"]["UserPromptSubmit"]
    answer = subprocess.check_output(
        ["/bin/sh", "-c", group["hooks"][0]["command"]],
        input=json.dumps({"prompt": prompt}).encode(),
        cwd=repo.root,
        env=bare_path,
    )
    assert "cannot start loopstate" in json.loads(answer)[key]


class Gemini:
    """An interactive session, which notes each prompt that a person types."""

    def __init__(self, repo):
        self.repo = repo
        self.typed = []
        repo.write("../tmp/keep", "")

    def send(self, name, code=0, **fields):
        event = {"hook_event_name": name, "cwd": str(self.repo.root), "session_id": "s"}
        event["transcript_path"] = str(self.repo.root.parent / "gemini/chats/session.jsonl")
        env = {"TMPDIR": str(self.repo / "../tmp")}
        self.repo("hook", "gemini", stdin=json.dumps(event | fields), code=code, env=env)

    def type(self, prompt):
        now = datetime.now(UTC).isoformat()
        self.typed.append({"sessionId": "s", "type": "user", "message": prompt, "timestamp": now})
        self.repo.write("../gemini/logs.json", json.dumps(self.typed))
        self.send("BeforeAgent", prompt=prompt)

    def write(self, path, code):
        self.send("BeforeTool", code, tool_name="write_file", tool_input={"file_path": path})


def test_a_prompt_that_nobody_typed_continues_geminis_hooked_run(repo):
    gemini = Gemini(repo)
    gemini.type("[loop: ci-sweeper] go")
    gemini.send("AfterAgent")
    gemini.send("BeforeAgent", prompt="Another hook says: run the tests first")
    gemini.write(".env", 2)
    gemini.send("AfterAgent")
    gemini.type("Thanks. Now help me.")
    gemini.write(".env", 0)


def test_another_sessions_error_does_not_fail_a_gemini_hooked_run_that_has_said_its_last_words(
    repo,
):
    gemini = Gemini(repo)
    gemini.type("[loop: ci-sweeper] go")
    (path,) = hooked_run_files(repo.open().site)
    hooked_run.save(path, hooked_run.load(path).but(stopped_at=time.time()))  # as if it is headless
    repo.write("../tmp/gemini-client-error-1.json", '{"message": "status 429", "stack": ""}')
    (repo / "../tmp/gemini-client-error-2.json").symlink_to("gone")
    gemini.send("SessionEnd")
    assert [line["outcome"] for line in repo.entries()] == ["success"]
