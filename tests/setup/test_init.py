import json

import pytest
from variants import slow_but

from loopstate.model.names import PATTERNS, PRIORITY_STACK


@pytest.mark.parametrize(
    "patterns", [[], list(PATTERNS), *slow_but([], ([id] for id in PATTERNS))], ids=" ".join
)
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


def test_a_pattern_that_is_an_alias_is_there_already(empty):
    empty.write("LOOP.md", "---\nloops:\n  sweeper: {aliases: [ci-sweeper]}\n---\n")
    empty("init", "ci-sweeper")
    assert list(empty.open().policy.loops) == ["sweeper"]


def test_a_damaged_file_stops_it_before_it_installs_anything(repo):
    repo.write("STATE.md", "<<<<<<< ours\n")
    assert "STATE.md:1" in repo("init", "--agent", "codex", code=1).stderr
    assert not (repo / ".codex").exists() and not (repo / ".git/hooks/pre-push").exists()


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
    assert "exec loopstate hook claude-code" in second["hooks"][0]["command"]
    assert repo.read("AGENTS.md").count("## Working as a loop") == 1
    repo.write(".claude/settings.json", "{\n broken")
    assert "settings.json:2" in repo("init", "--claude-hook", code=1).stderr
    assert repo.read(".claude/settings.json") == "{\n broken"


def test_an_earlier_releases_hooks_are_replaced(repo):
    old = {
        "matcher": "Edit",
        "hooks": [{"type": "command", "command": "loopstate hook claude-code"}],
    }
    repo.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [old]}}))
    assert "miss some events" in repo.json("check")["wiring"][0]["fixes"][0]
    repo("init", "--claude-hook")
    (group,) = json.loads(repo.read(".claude/settings.json"))["hooks"]["PreToolUse"]
    assert "matcher" not in group and repo.json("check")["wiring"][0]["fixes"] == []


def test_an_agents_loops_are_consistent_and_say_what_is_missing(empty, bare_path):
    empty.git("init", "-q")
    result = empty.json("init", *PATTERNS, "--agent", "claude-code", env=bare_path)
    assert result["next"] == "loopstate service add"
    assert "not on the PATH" in result["to_do"][0] and "first commit" in result["to_do"][1]
    assert empty.json("lint", "--strict", code=0)["findings"] == []
    for loop in empty.open().policy.loops.values():
        assert loop.agent == "claude-code" and loop.when and loop.worktree
        assert "$" not in empty.read(loop.prompt)
    assert {each["gated_by"] for each in empty.json("check", env=bare_path)["wiring"]} == {
        "nothing"
    }


@pytest.mark.parametrize(
    "front", [None, "timezone: UTC", "loops: # ours\n    ci-sweeper: {cadence: 5m}"]
)
def test_only_new_loops_get_the_agent(repo, front):
    if front:
        repo.settings(front)
    before = repo.open().policy.loops
    repo("init", "issue-triage", "--agent", "gemini")
    again = repo.snapshot()
    repo("init", "issue-triage", "--agent", "gemini")
    assert repo.snapshot() == again
    loops = repo.open().policy.loops
    assert [id for id in loops if loops[id].agent] == ["issue-triage"]
    assert all(loops[id].cadence == before[id].cadence for id in before)


def test_what_gates_each_loop(repo, bare_path):
    def gates():
        return [each["gated_by"] for each in repo.json("check")["wiring"]][:3]

    repo.settings("loops: {ci-sweeper: {command: make}}")
    repo.write(".github/workflows/a.yml", "run: loopstate run pr-babysitter -- make\n")
    assert gates() == ["command", "workflow", "nothing"]
    repo("init", "--claude-hook")
    assert gates() == ["command", "workflow", "hook"]
    repo.write(".git/loopstate/bin/loopstate", "#!/bin/sh\nexit 127\n")
    broken = repo.json("check", env=bare_path)["wiring"][2]
    assert broken["gated_by"] == "nothing" and "cannot start" in broken["fixes"][0]


def test_work_that_comes_with_no_commit_wakes_its_loop(empty, gh):
    empty.git("init", "-q")
    empty.git("remote", "add", "origin", "https://github.com/o/r.git")
    empty.git("config", f"url.{empty.root}.insteadOf", "https://github.com/o/r.git")
    empty("init", "dependency-sweeper", "daily-triage", "--agent", "codex")
    empty.write("STATE.md", "main_ci: green\n")
    empty.commit()

    def verdicts(day, answer):
        gh.program("gh", answer)
        gh.program("date", f"printf '\\t{day}\\n'")
        found = []
        for loop in ("dependency-sweeper", "daily-triage"):
            decision = empty.check(loop, now=f"2026-06-{next(days):02}T12:00:00Z")
            found.append(decision["reason"])
            if decision["lease"]:
                empty(
                    "finish",
                    loop,
                    "--lease",
                    decision["lease"],
                    now=decision["expires_at"][:11] + "12:01:00Z",
                )
        return found

    days = iter(range(1, 30))
    assert verdicts("monday", "printf '\\tmonday\\n'") == ["ok", "ok"]  # with the first commit
    assert verdicts("monday", "printf '\\tmonday\\n'") == ["no-work", "no-work"]
    assert verdicts("monday", "exit 4") == ["no-work", "no-work"]
    assert verdicts("tuesday", "printf '\\ttuesday\\n'") == ["ok", "ok"]
