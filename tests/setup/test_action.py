"""The action, the exported workflows, and plain calls on a CI runner."""

import os
import shutil
import subprocess
import sys

import pytest
from actions_runner import Job, event
from harness import Repo, collect, entry, until


def run_action(repo, tmp_path, **given):
    """Run its steps in a clone, as a runner would. Returns the exit code, outputs and summary."""

    def shell(_step, argv, _cwd, variables):
        env = os.environ | variables | {"PYTHONPATH": ""}
        return subprocess.run(argv, cwd=repo.root, env=env).returncode

    job = Job(tmp_path, None, shell, sys._base_executable, temp=tmp_path)
    job.run({"jobs": {"one": {"steps": [{"uses": "./loopstate", "with": given}]}}}, event("push"))
    return int(job.failed), job.outputs[0], job.summary


@pytest.mark.slow
def test_the_actions_steps(server, tmp_path):
    one, two = server.clone("one"), server.clone("two")
    target = "<b>$(touch${IFS}owned)`x`"
    code, outputs, _ = run_action(
        one, tmp_path, loop="ci-sweeper", target=f"#318\n{target}", manual="true"
    )
    assert (code, outputs["decision"], outputs["reason"], outputs["lease"]) == (0, "run", "ok", "1")
    code, outputs, summary = run_action(
        two, tmp_path, loop="pr-babysitter", target=target, manual="true"
    )
    assert (code, outputs["decision"], outputs["lease"]) == (0, "skip", "") and "\\<b\\>" in summary
    assert (
        run_action(two, tmp_path, command="finish", loop="ci-sweeper", lease="1", outcome="no-op")[
            0
        ]
        == 0
    )
    code, outputs, summary = run_action(
        two, tmp_path, command="run", loop="daily-triage", run="echo ::x; exit 5"
    )
    assert (code, outputs["decision"]) == (1, "run") and "failed" in summary
    assert run_action(two, tmp_path, loop="nobody")[0] == 1 and not list(tmp_path.glob("*/owned"))
    assert run_action(one, tmp_path, command="sync")[0] == 0 and len(one.entries()) == 3
    _, outputs, _ = run_action(one, tmp_path, loop="pr-babysitter", pick="7\n8", manual="true")
    assert outputs["target"] == "#7"
    assert (tmp_path / "GITHUB_ENV").read_text() == "LOOPSTATE_STORE=git\n"

    two.commit({"moved.txt": "main has moved"})
    two.git("push", "-q")
    assert run_action(one, tmp_path, command="sync", push="true")[0] == 0
    assert server.bare.git("show", "main:loop-run-log.md").count('{"run_id":"2') == 3
    assert server.bare.git("show", "main:moved.txt")


@pytest.mark.slow
def test_the_action_installs_apprise_when_there_is_someone_to_notify(server, tmp_path, monkeypatch):
    clone = server.clone("one")
    assert run_action(clone, tmp_path, command="sync")[0] == 0
    assert not (tmp_path / "loopstate/bin/apprise").exists()
    monkeypatch.setenv("LOOPSTATE_NOTIFY", f"json://127.0.0.1:{server.port}")
    assert run_action(clone, tmp_path, command="sync")[0] == 0
    assert (tmp_path / "loopstate/bin/apprise").exists()


@pytest.fixture
def runner(server, tmp_path, monkeypatch):
    """Makes shallow checkouts, as actions/checkout does, in a job's workspace."""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path / "workspace"))

    def checkout(name):
        server.bare.git("clone", "-q", "--depth=1", server.url, tmp_path / "workspace" / name)
        return Repo(tmp_path / "workspace" / name)

    return checkout


def test_plain_calls_on_a_runner_share_a_ledger_or_say_that_they_do_not(server, runner):
    laptop = server.clone("laptop")
    laptop.settings("timezone: UTC")
    laptop.commit()
    laptop.git("push", "-q")
    one, two, three = runner("one"), runner("two"), runner("three")
    lock = ("lock", "--target", "x", "--owner")
    assert "uses the shared ledger" in one(*lock, "one").stderr
    two(*lock, "two", code=2)
    assert laptop(*lock, "not-in-the-workspace").stderr == ""
    elsewhere = {"GITHUB_ACTIONS": "", "GITLAB_CI": "true"}
    assert "a ledger of its own" in three(*lock, "three", env=elsewhere).stderr
    three.settings("store: local")
    assert "a ledger of its own" in three(*lock, "three").stderr


@pytest.mark.slow
def test_a_runner_waits_for_the_remote_with_its_result(server, runner):
    job = runner("job")
    lease = job.lease("ci-sweeper")
    server.kill()
    finish = ("finish", "ci-sweeper", "--lease", lease, "--outcome", "no-op", "--tokens", "777")
    waiting = job.start(*finish, env={"LOOPSTATE_GIT_TIMEOUT": "2"})
    until((job / ".git/loopstate/undelivered.json").exists)
    server.start()
    assert "ended, no-op, 777 tokens" in collect(waiting).stdout
    assert [server.clone("laptop").json("audit")["tokens"]] == [777]


def test_a_runner_that_gives_up_says_how_to_record_its_result(server, runner):
    job = runner("job")
    lease = job.lease("ci-sweeper")
    server.kill()
    finish = ("finish", "ci-sweeper", "--lease", lease, "--outcome", "no-op", "--tokens", "777")
    said = job(*finish, code=1, env={"LOOPSTATE_GIT_TIMEOUT": "0.02"}).stderr
    server.start()
    laptop = server.clone("laptop")
    laptop(*said.split("any clone: loopstate ")[1].split())
    assert laptop.json("audit")["tokens"] == 777


@pytest.mark.slow
def test_the_last_step_hands_over_all_that_a_runner_learned(server, runner):
    job = runner("job")
    job.lease("ci-sweeper")
    job.log(entry("14:02", tokens=4242, outcome="fix-proposed"))
    job.append("STATE.md", "\npr-babysitter-paused: true\n")
    server.kill()
    job("pause", "daily-triage", code=1)
    server.start()
    job("sync")
    shutil.rmtree(job.root)
    laptop = server.clone("laptop")
    assert [laptop.verdict(name) for name in ("pr-babysitter", "daily-triage")] == [
        "skip paused"
    ] * 2
    nightly = runner("nightly")
    laptop.commit({"moved.txt": "main has moved"})
    laptop.git("push", "-q")
    nightly("sync", "--commit", "--push")
    assert "4242" in server.bare.git("show", "main:loop-run-log.md")
