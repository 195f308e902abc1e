import json

import pytest

from loopstate.model.names import PATTERNS, PRIORITY_STACK


@pytest.mark.parametrize("patterns", [[], list(PATTERNS), *([id] for id in PATTERNS)], ids=" ".join)
def test_any_set_is_consistent(empty, patterns):
    assert empty("init", *patterns, env={"TZ": "Asia/Kolkata"}).stdout.endswith(
        "Next: loopstate check\n"
    )
    assert empty.json("lint", "--strict", code=0)["findings"] == []
    status = empty.json("status")
    assert [loop["id"] for loop in status["loops"]] == (patterns or PRIORITY_STACK)
    assert status["timezone"] == "Asia/Kolkata" and all(
        loop["daily_tokens"] for loop in status["loops"]
    )
    assert empty.read(".gitattributes") == "loop-run-log.md merge=union\n"


def test_it_adds_without_overwriting(repo):
    repo.write(".gitattributes", "*.png binary")
    before = {name: repo.read(name) for name in ("LOOP.md", "STATE.md", "loop-budget.md")}
    repo("init")
    assert all(repo.read(name) == text for name, text in before.items())
    repo("init", "--pattern", "issue-triage,ci-sweeper")
    again = repo.snapshot()
    repo("init", "issue-triage")
    assert repo.snapshot() == again and repo.read("LOOP.md").startswith(before["LOOP.md"])
    added = repo.json("status")["loops"][-1]
    assert (added["id"], added["every_seconds"], added["daily_tokens"]) == (
        "issue-triage",
        7200,
        80_000,
    )
    assert repo.read(".gitattributes") == "*.png binary\nloop-run-log.md merge=union\n"


def test_agent_settings_lose_nothing(repo):
    theirs = {
        "model": "x",
        "hooks": {
            "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "y"}]}]
        },
    }
    repo.write(".claude/settings.json", json.dumps(theirs))
    repo.write("AGENTS.md", "# Ours\r\n")
    for _ in "12":
        repo("init", "--claude-hook", "--agents-md")
    settings = json.loads(repo.read(".claude/settings.json"))
    first, second = settings["hooks"]["PreToolUse"]
    assert (settings["model"], first) == ("x", theirs["hooks"]["PreToolUse"][0])
    assert second["hooks"][0]["command"] == "loopstate hook claude-code"
    assert repo.read("AGENTS.md").count("## Working as a loop") == 1
    repo.write(".claude/settings.json", "{\n broken")
    assert "settings.json:2" in repo("init", "--claude-hook", code=1).stderr
    assert repo.read(".claude/settings.json") == "{\n broken"
