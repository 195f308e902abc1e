"""Commands that hang, agents that do not exit, and input that never comes."""

import json
import subprocess
import sys
import time

import pytest
from agent_output import RESULT, lines
from harness import collect
from variants import slow

from loopstate.agents.direct_call import is_one_turn
from loopstate.agents.usage import Usage
from loopstate.model.policy import Loop
from loopstate.runner.quiet_watch import QuietWatch

# The real command, with its waits cut short.
IMPATIENT = """
import runpy
from loopstate.runner import quiet_watch, single_run
quiet_watch.TIME_TO_LEAVE = single_run._INPUT_COMES_WITHIN = 0.3
runpy.run_module("loopstate", run_name="__main__")
"""
AGENT = "agent: claude-code, prompt: Go"
STARTS = {"type": "system", "subtype": "init"}


def tasks(*kinds):
    listed = [{"task_type": kind} for kind in kinds]
    return {"type": "system", "subtype": "background_tasks_changed", "tasks": listed}


def prints(*rows):
    return f"printf %s '{lines(*rows)}'"


@pytest.fixture
def run(repo, bare_path, tmp_path):
    """Run ci-sweeper beside a stand-in for `claude`, with input left open, and give its line."""

    def run(script, settings=AGENT, *command, stdin=""):
        (tmp_path / "bin/claude").write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        (tmp_path / "bin/claude").chmod(0o755)
        repo.settings(f"loops: {{ci-sweeper: {{timeout: 60s, {settings}}}}}")
        repo.use_real_clock()
        variables = [f"{name}={value}" for name, value in bare_path.items()]
        argv = ["env", *variables, sys.executable, "-c", IMPATIENT, "run", "ci-sweeper", *command]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(argv, cwd=repo.root, text=True, **pipes)
        process.stdin.write(stdin)
        process.stdin.flush()
        process.wait()
        return repo.entries()[-1] | {"printed": collect(process)}

    return run


@pytest.mark.parametrize("settings", [AGENT, slow('command: claude -p "Go; now"')])
def test_an_agent_that_stays_is_ended_with_its_result(run, settings):
    line = run(
        f"{prints(tasks('local_bash'), RESULT)}; while echo log; do sleep 0.1; done", settings
    )
    assert (line["outcome"], line["tokens_source"], line["exit_code"]) == ("success", "measured", 0)


def test_an_agent_that_stays_after_an_error_has_failed(run):
    line = run(f"{prints(RESULT | {'is_error': True})}; sleep 100")
    assert (line["outcome"], line["reason"]) == ("failed", "agent-error")


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        ([tasks("local_bash", "local_agent"), RESULT], AGENT),
        slow([RESULT, STARTS], AGENT),
        slow([RESULT], "command: claude -p Go && true"),
    ],
    ids=["a subagent", "another turn", "a script"],
)
def test_work_may_follow_a_result(run, rows, settings):
    assert run(f"{prints(*rows)}; sleep 1.5; exit 7", settings)["exit_code"] == 7


@pytest.mark.parametrize("settings", [AGENT, slow("command: claude && true")])
def test_silence_is_a_hang(run, settings):
    line = run("echo start; sleep 100", f"{settings}, hang_timeout: 1s")
    assert (line["outcome"], line["reason"]) == ("failed", "hung")
    assert line["error"] == "it printed nothing for 1s"


@pytest.mark.slow
def test_setup_output_and_spend_are_no_hang(run):
    row = {"type": "assistant", "message": {"usage": {"output_tokens": 5}}}
    script = f"""
        {prints(STARTS | {"session_id": "s"})}; mkdir -p $CLAUDE_CONFIG_DIR/projects/p
        for _ in $(seq 12); do echo . >&2; sleep 0.5; done
        for _ in $(seq 12); do
            echo '{json.dumps(row)}' >>$CLAUDE_CONFIG_DIR/projects/p/s.jsonl; sleep 0.5
        done
    """
    assert run(script, f"{AGENT}, hang_timeout: 5s, setup: /bin/sleep 6")["outcome"] == "success"


@pytest.mark.parametrize(("command", "hangs"), [(None, True), ("claude -p Go", False)])
def test_only_an_agent_that_we_start_has_a_hang_timeout_by_default(monkeypatch, command, hangs):
    watch = QuietWatch(Loop("a", "A", command=command), Usage(), is_setup=False)
    start = time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: start + 19 * 60)
    assert not watch.hang()
    monkeypatch.setattr(time, "monotonic", lambda: start + 20 * 60)
    assert bool(watch.hang()) == hangs


def test_a_client_starts_without_input_that_never_comes(run):
    line = run("cat", "level: L2", "--", "claude", "Go")
    assert line["outcome"] == "success" and "starts without it" in line["printed"].stderr


def test_a_client_gets_input_that_comes(run):
    line = run("head -1", "level: L2", "--", "claude", "Go", stdin="the diff\n")
    assert line["printed"].stdout == "the diff\n"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('codex exec "$(cat prompt.md)" >out\n', True),
        (["/opt/claude", "-p", "a; b"], True),
        ("claude -p Go\nnpm test", False),
        ("claude -p Go|./publish", False),
        ("claude -p Go # it's\nnpm test", False),
        (["./sweep.sh", "claude"], False),
        (["claude", "-p", "--input-format=stream-json"], False),
    ],
)
def test_a_client_is_told_from_a_script(command, expected):
    assert is_one_turn(command) == expected
