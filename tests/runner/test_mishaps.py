"""What goes wrong around a run must cost neither its line in the log, nor the scheduler's life."""

import json
import sqlite3
import subprocess
import sys
import threading

import pytest
from harness import entry, until
from scheduled_loops import configure, ran
from variants import slow

from loopstate.cli.progress import Lines
from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.model.claims import Claim
from loopstate.model.terms import Driver
from loopstate.runner import due_loops, execution, passes, scheduler, supervisor
from loopstate.runner.execution import Job
from loopstate.runner.scheduler import Scheduler
from loopstate.runner.supervisor import Supervisor
from loopstate.system.signals import Alarm


def outcomes(repo):
    assert repo.json("status")["claims"] == []
    return [line["outcome"] for line in repo.entries()]


@pytest.mark.parametrize(
    "script",
    [
        slow('echo "half a line" >> "$LOOPSTATE_SESSIONS"; echo 5 >> "$LOOPSTATE_SESSIONS"'),
        slow(r"""printf '%s\n' '{"type":"result","exitCode":0,"sessionId":"\u0000"}'"""),
        'rm -rf "$PWD"',
    ],
)
def test_what_a_command_breaks_does_not_cost_its_result(repo, script):
    repo("run", "ci-sweeper", "--worktree", "--target", "x", "--", "sh", "-c", script)
    assert outcomes(repo) == ["success"]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_disk_under_our_own_messages_strands_no_lease(repo):
    with open("/dev/full", "w") as full:
        repo("run", "ci-sweeper", "--target", "x", "--", "true", stderr=full, code=None)
    assert outcomes(repo) == ["success"]


def test_run_tells_of_a_file_that_stops_it(repo):
    configure(repo, ci_sweeper={})
    repo.write("LOOP.md", repo.read("LOOP.md").replace("---\n", "---\nnotify: cat >> ../told\n", 1))
    repo.write("STATE.md", "<<<<<<< ours\nloop-pause-all\n")
    repo("run", "ci-sweeper", code=1)
    told = until(lambda: (repo / "../told").exists() and repo.read("../told"))
    assert "STATE.md" in json.loads(told)["text"]


def test_a_run_that_is_stopped_while_it_prepares_never_starts(repo):
    files = repo.open()
    lease = admission.ask(files, Request(Claim("ci-sweeper"), driver=Driver.RUN)).lease
    alarm = Alarm()
    alarm.ring("SIGTERM")
    job = Job(files.policy.loop("ci-sweeper").but(command="true"), lease, print, print)
    ending = Supervisor(files, job, alarm).run()
    assert (ending.outcome, ending.command_exit, ending.tokens) == ("cancelled", None, 0)


def fail(*_, **__):
    raise RuntimeError("a secret")


@pytest.mark.parametrize(
    ("owner", "name"), [(execution, "Child"), (supervisor, "BranchWatch"), (threading, "Thread")]
)
def test_a_fault_of_ours_fails_the_run_and_frees_its_lease(repo, monkeypatch, owner, name):
    configure(repo, ci_sweeper={"targets": ["x"]})
    files = repo.open("14:00")
    monkeypatch.setattr(owner, name, fail)
    assert Scheduler(files, Lines(files, False)).tick().failed
    assert outcomes(repo) == ["failed"] and "secret" not in repo.read("loop-run-log.md")


def serve_until_it_has_run(repo):
    repo.log(entry("13:45"))

    class UntilAnEnd(Lines):
        def ended(self, ending):
            daemon.stop("SIGTERM")

    files = repo.open()
    daemon = Scheduler(files, UntilAnEnd(files, False))
    watchdog = threading.Timer(60, daemon.stop, ["SIGTERM"])
    watchdog.start()
    try:
        daemon.serve()
    finally:
        watchdog.cancel()
    assert ran(repo) == ["ci-sweeper"]


def test_the_daemon_outlives_a_fault_of_ours(repo, monkeypatch, capsys):
    def fail_once(*_):
        monkeypatch.setattr(due_loops, "admit", admit)
        fail()

    admit = due_loops.admit
    configure(repo, ci_sweeper={})
    monkeypatch.setattr(due_loops, "admit", fail_once)
    monkeypatch.setattr(scheduler, "FULL_PASS", 0.1)
    serve_until_it_has_run(repo)
    assert "RuntimeError" in capsys.readouterr().err


def test_the_daemons_look_at_the_ledger_drops_no_lock_of_a_runs_thread(repo):
    repo("pause")
    files, path = repo.open(), repo / ".git/loopstate/ledger.sqlite3"
    writer = sqlite3.connect(path, isolation_level=None)
    writer.execute("BEGIN IMMEDIATE")
    Scheduler(files, Lines(files, False))._own._stamps()
    code = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"
    rival = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    writer.close()
    assert "database is locked" in rival.stderr


def test_a_file_that_never_rests_does_not_stop_the_daemon(repo, monkeypatch):
    def after_another_line(path):
        repo.append("pr-babysitter-state.md", "more\n")
        return stamp(path)

    stamp = passes._stamp
    configure(repo, ci_sweeper={})
    monkeypatch.setattr(passes, "_stamp", after_another_line)
    monkeypatch.setattr(passes, "LONGEST_UNREST", 0.1)
    serve_until_it_has_run(repo)
