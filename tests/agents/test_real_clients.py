"""The five real clients, against a scripted model. See real_clients.py for how they are shut in."""

import json
import os
import re
import signal
import time

import pytest
from harness import Repo, collect, until
from model_server import INPUT, Step
from real_clients import CLIENTS, Box

LOOPS = """---
loops:
  fixer: {level: L2%s}
denylist: [private.txt]
---
"""
LOOPS_PROMPT = "[loop: fixer] Fix it"


@pytest.fixture
def box(request, tmp_path):
    box = Box(tmp_path, request.param)
    yield box
    box.close()


def clients(*names, quick=None):
    """The named clients, or all. Those that are not `quick` are left to the slow tests."""
    cases = []
    for client in CLIENTS:
        if not names or client.name in names:
            marks = [pytest.mark.slow] if quick and client.name not in quick else []
            cases.append(pytest.param(client, id=client.name, marks=marks))
    return pytest.mark.parametrize("box", cases, indirect=True)


@pytest.fixture
def project(empty):
    """One loop with no cadence, and the hooks of all five agents."""
    empty.now = None
    empty.git("init", "-q")
    empty.write("LOOP.md", LOOPS % "")
    for client in CLIENTS:
        empty("init", "--agent", client.name)
    empty.commit()
    return empty


def ask(box, project, prompt, *more):
    return box.run(*box.client.ask(prompt), *more, cwd=project.root)


def only_line(project):
    """The run's line, which a watcher may write after the client has gone."""
    until(project.entries)
    (line,) = project.entries()
    assert "already-running" not in project.verdict("fixer", "--dry-run")
    return line


def assert_counted(line, box, hidden_requests=0):
    assert line["tokens_estimate"] == box.model.tokens - hidden_requests * (INPUT + 50)
    assert line["tokens_source"] == ("partial" if hidden_requests else "measured")


def titles(box):
    """OpenCode asks for a title for each new session, and never says what that cost."""
    return sum(not request.get("tools") for request in box.model.requests)


@clients(quick=["claude-code"])
def test_a_paused_loop_asks_no_model_and_a_person_goes_on(box, project):
    project("pause")
    (box.bin / "loopstate").unlink()  # the hook must find us all the same
    ask(box, project, LOOPS_PROMPT)
    assert box.model.requests == []
    client = box.client
    box.model.play(client.write(project / "private.txt"), client.write(project / "a.txt"))
    assert ask(box, project, "Why did fixer stop?").returncode == 0
    assert project.read("private.txt") == project.read("a.txt") == "new\n"
    assert [line["reason"] for line in project.entries()] == ["paused"]
    assert "this is a run of" not in json.dumps(box.model.requests)


@clients(quick=["claude-code"])
def test_a_hooked_run_is_guarded_and_counted_with_its_subagent(box, project):
    client = box.client
    project.write("sub/private.txt", "secret\n")
    head = project.git("rev-parse", "HEAD")
    box.model.play(
        client.write(project / "private.txt"),
        client.shell("git add -f sub/private.txt"),
        client.shell("git commit -m Leak"),
        client.shell("loopstate resume", output=30_000),
        *client.delegate(),
        subagent=[client.write(project / "private.txt"), client.write(project / "allowed.txt")],
    )
    ask(box, project, LOOPS_PROMPT)
    heard = json.dumps(box.model.requests)
    assert (project / "allowed.txt").exists() and not (project / "private.txt").exists()
    assert project.git("rev-parse", "HEAD") == head
    assert "fixer may not make this change" in heard and "only a person may resume" in heard
    assert "this is a run of the loop fixer" in heard
    line = only_line(project)
    assert (line["outcome"], line["agent"]) == ("success", client.name) and line["cost_usd"] > 0
    assert_counted(line, box, titles(box))


@pytest.mark.slow
@clients()
def test_loop_files_in_a_subfolder(box, empty):
    empty.git("init", "-q")
    empty.write("sub/LOOP.md", LOOPS % f", agent: {box.client.name}, prompt: Go, worktree: true")
    empty.commit()
    sub = Repo(empty / "sub")
    sub("init", "--agent", box.client.name)
    private = sub / ".loopstate/worktrees/fixer-1/sub/private.txt"
    box.model.play(box.client.write(private))
    box.run("loopstate", "run", "fixer", cwd=sub.root)
    waits_for_a_persons_trust = box.client.name in ("codex", "copilot")
    is_hooked = "fixer may not edit this" in json.dumps(box.model.requests)
    assert is_hooked != waits_for_a_persons_trust
    sub("pause")
    box.model.play()
    # Copilot's hooks are at the top, and its flag would trust only the folder that it starts in.
    box.write(".copilot/config.json", {"trustedFolders": [str(empty.root)]})
    line = [word for word in box.client.ask(LOOPS_PROMPT) if word != "--trust-folder"]
    box.run(*line, cwd=sub.root)
    assert box.model.requests == []


@pytest.mark.slow
@clients("copilot")
def test_claudes_hooks_alone_serve_copilot_too(box, project):
    (project / ".github/hooks/loopstate.json").unlink()
    box.model.play(box.client.write(project / "private.txt"))
    ask(box, project, LOOPS_PROMPT)
    assert not (project / "private.txt").exists()
    assert_counted(only_line(project), box)
    box.model.play(box.client.write(project / "private.txt"))
    ask(box, project, "Hello")
    assert (project / "private.txt").exists()


@pytest.mark.slow
@clients()
def test_a_hooked_run_that_ends_in_an_api_error(box, project):
    box.model.play(box.client.shell("true"), Step(status=401))
    ask(box, project, LOOPS_PROMPT)
    line = only_line(project)
    assert (line["outcome"], line["cause"]) == ("failed", "account")
    assert_counted(line, box, titles(box))


@pytest.mark.slow
@clients()
def test_a_hooked_run_that_ends_by_a_signal(box, project):
    box.model.play(box.client.shell("sleep 0.5"), Step(hangs=True))
    process = box.start(*box.client.ask(LOOPS_PROMPT), cwd=project.root)
    until(lambda: box.model.is_hanging, 120)
    process.send_signal(signal.SIGTERM)
    collect(process)
    line = only_line(project)
    assert (line["outcome"], line["tokens_source"]) == ("cancelled", "partial")
    assert line["tokens_estimate"] == INPUT + 50


@pytest.mark.slow
@clients("claude-code", "gemini")
def test_a_hooked_run_that_runs_out_of_turns(box, project):
    box.model.play(*[box.client.shell(f"echo {number}") for number in range(5)])
    settings = json.loads(project.read(".gemini/settings.json"))
    project.write(".gemini/settings.json", json.dumps(settings | {"model": {"maxSessionTurns": 2}}))
    ask(
        box,
        project,
        LOOPS_PROMPT,
        *(["--max-turns", "2"] if box.client.name == "claude-code" else []),
    )
    line = only_line(project)
    # Gemini CLI tells its hooks nothing of why it has stopped.
    assert line["outcome"] == {"claude-code": "failed", "gemini": "cancelled"}[box.client.name]
    assert line["tokens_estimate"] == box.model.tokens and box.model.steps


@pytest.mark.slow
@clients("claude-code", "codex", "copilot", "gemini")
def test_a_turn_that_another_hook_continues_is_still_the_loops(box, project):
    client = box.client
    name, event = {
        "codex": (".codex/hooks.json", "Stop"),
        "gemini": (".gemini/settings.json", "AfterAgent"),
    }.get(client.name, (".claude/settings.json", "Stop"))
    settings = json.loads(project.read(name))
    block = json.dumps({"decision": "block", "reason": "More"})
    once = f"test -e ../again || {{ touch ../again; sleep 1; echo '{block}'; }}"
    settings["hooks"][event].append({"hooks": [{"type": "command", "command": once}]})
    project.write(name, json.dumps(settings))
    box.model.play(Step(), client.write(project / "private.txt"), client.write(project / "a.txt"))
    ask(box, project, LOOPS_PROMPT)
    assert (project / "a.txt").exists() and not (project / "private.txt").exists()
    assert_counted(only_line(project), box)


@pytest.mark.slow
@clients()
def test_a_hooked_run_is_stopped_at_its_cap(box, project):
    project.write("LOOP.md", LOOPS % ", max_tokens_per_run: 10k")
    box.model.play(*[box.client.shell(f"sleep 0.5; echo {n}", output=5_000) for n in range(8)])
    ask(box, project, LOOPS_PROMPT)
    line = only_line(project)
    assert (line["outcome"], line["reason"]) == ("failed", "budget")
    assert 10_000 < line["tokens_estimate"] <= box.model.tokens < 20_000  # one more may be open


@pytest.mark.slow
@clients()
def test_run_stops_an_agent_at_its_cap(box, project):
    settings = (
        f", agent: {box.client.name}, prompt: Go, max_tokens_per_run: 50k, allow: [sleep, echo]"
    )
    project.write("LOOP.md", LOOPS % settings)
    box.model.play(*[box.client.shell(f"sleep 9; echo {n}", output=60_000) for n in range(4)])
    box.model.delay = 2
    assert box.run("loopstate", "run", "fixer", cwd=project.root).returncode == 1
    line = only_line(project)
    assert (line["outcome"], line["reason"]) == ("failed", "budget")
    assert 50_000 < line["tokens_estimate"] <= box.model.tokens < 130_000


@pytest.mark.slow
@clients()
def test_run_counts_a_subagent_and_a_turn_that_fails(box, project):
    client = box.client
    project.write("LOOP.md", LOOPS % f", agent: {client.name}, prompt: Fix it")
    box.model.play(*client.delegate(), Step(status=429), subagent=[Step(output=55_000)])
    assert box.run("loopstate", "run", "fixer", cwd=project.root).returncode == 1
    line = only_line(project)
    assert (line["outcome"], line["cause"]) == ("rate-limited", "outage")
    assert box.model.tokens > 55_000
    shown = project("log", "--show", line["lease"]).stdout
    assert re.search(r"(?m)^tool: +\w+: the-subtask$", shown) and '"type"' not in shown
    assert re.search(r"(?m)^error: .*(Slow down|429|rate limit)", shown)
    assert_counted(line, box)


@pytest.mark.slow
@clients("claude-code", "codex")
def test_a_resumed_session_is_charged_only_its_new_turn(box, project):
    box.model.play(Step(output=10_000))
    ask(box, project, "Hello")
    box.model.play()
    line = ["codex", "exec", "--json", "resume", "--last", "Go on"]
    if box.client.name == "claude-code":
        line = [*box.client.ask("Go on"), "--continue"]
    box.run("loopstate", "run", "fixer", "--", *line, cwd=project.root)
    assert box.model.tokens == INPUT + 50
    assert_counted(only_line(project), box)


@clients(quick=["codex"])
def test_two_commands_lead_to_a_fix_in_a_worktree(box, empty):
    client = box.client
    empty.git("init", "-q")
    empty.commit()
    at_noon = f"--timezone=Etc/GMT{time.gmtime().tm_hour - 12:+}"  # midnight would allow two runs
    box.run("loopstate", "init", "ci-sweeper", "--agent", client.name, at_noon, cwd=empty.root)
    empty.write("LOOP.md", empty.read("LOOP.md").replace("| 15m |", "| 3s |"))  # not to wait
    empty.write("loop-budget.md", empty.read("loop-budget.md").replace("| 96 |", "| 1 |"))
    tree = empty / ".loopstate/worktrees/ci-sweeper-1"
    box.model.play(
        client.call("claim", "loopstate lock --paths fix.txt", paths=["fix.txt"]),
        client.write(tree / "fix.txt"),
        client.shell("git add -A"),
        client.shell("git commit -m Fix"),
        client.call("finish", "loopstate finish --outcome fix-proposed", outcome="fix-proposed"),
    )
    daemon = box.start("loopstate", "daemon", cwd=empty.root)
    (line,) = until(lambda: [line for line in empty.entries() if line["lease"]], 120)
    os.kill(daemon.pid, signal.SIGTERM)
    assert collect(daemon).returncode == 0
    assert (line["outcome"], line["paths"]) == ("fix-proposed", ["fix.txt"])
    assert empty.git("diff", "--name-only", "main", line["branch"]) == "fix.txt"
    shown = empty("log", "--show", line["lease"]).stdout
    assert re.search(r"(?m)^tool: .*git commit -m Fix.*\nresult: (.*\n)?.*\] Fix$", shown)
    assert shown.count("agent:  Done.") == 1 and '"type"' not in shown
    assert "Get main's CI back to green" in json.dumps(box.model.requests[0])
    assert_counted(line, box)
