import os
import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from agent_output import RESULT, lines, message
from harness import alive, collect, entry, epoch, until

from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.model.claims import Claim
from loopstate.model.terms import Driver
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.runner.execution import Job
from loopstate.runner.supervisor import Supervisor
from loopstate.system import child
from loopstate.system.clock import Clock
from loopstate.system.signals import Alarm

SLEEPER = ("sh", "-c", "sleep 300 & echo $! > ../pid; wait")


def sleeping(repo, *args):
    process = repo.start("run", "ci-sweeper", "--target", "x", *args, "--", *SLEEPER)
    pid = repo.root.parent / "pid"
    return process, int(until(lambda: pid.exists() and pid.read_text()))


def test_output_environment_and_one_line(repo):
    script = (
        "cat; echo $LOOPSTATE_LOOP $LOOPSTATE_LEASE $LOOPSTATE_MODE; loopstate lock --now "
        "2026-06-09T14:02Z --target 320 >&2; "
        "loopstate finish --outcome fix-proposed --tokens 77 >&2"
    )
    assert (
        repo("run", "ci-sweeper", "--", "sh", "-c", script, stdin="in\n").stdout
        == "in\nci-sweeper 1 act\n"
    )
    assert [(e["outcome"], e["tokens_estimate"], e["acting_on"]) for e in repo.entries()] == [
        ("fix-proposed", 77, ["#320"])
    ]
    assert repo("run", "ci-sweeper", "--", "echo", "ran", code=2).stdout == ""
    repo("run", "pr-babysitter", "--", "true", now="21:00", code=3)


def test_failures(repo):
    repo(
        "run",
        "ci-sweeper",
        "--tokens",
        "40k",
        "--",
        "sh",
        "-c",
        "echo token=hunter2 >&2; exit 2",
        code=1,
    )
    repo("run", "pr-babysitter", "--", "./missing", code=1)
    failed, missing = repo.entries()
    assert {
        "outcome": "failed",
        "exit_code": 2,
        "tokens_estimate": 40_000,
        "tokens_source": "estimate",
    }.items() <= failed.items()
    assert (missing["reason"], missing["tokens_estimate"]) == (
        "not-started",
        0,
    ) and "hunter2" not in repo.read("loop-run-log.md")


def test_only_like_failures_open_the_breaker_at_three(repo):
    for error in ("disk", "net", "auth 1", "auth 2"):
        repo("run", "ci-sweeper", "--manual", "--", "sh", "-c", f"echo {error} >&2; exit 1", code=1)
    for _ in "123":
        repo(
            "run", "pr-babysitter", "--manual", "--", "sh", "-c", "echo auth $$ >&2; exit 1", code=1
        )
    assert [repo.verdict(n, "--manual") for n in ("ci-sweeper", "pr-babysitter")] == [
        "run ok",
        "skip breaker",
    ]


def test_a_run_that_passes_its_cap_is_stopped(repo):
    repo.write("../out", lines(*(message(n + 1, 60_000) for n in range(2))))
    repo("run", "daily-triage", "--", "sh", "-c", "cat ../out; sleep 300", code=1)
    assert [(e["outcome"], e["reason"], e["tokens_estimate"]) for e in repo.entries()] == [
        ("failed", "budget", 120_000)
    ]


@pytest.mark.parametrize(
    ("cause", "code", "outcome", "reason"),
    [
        ("cancel", 2, "cancelled", "cancelled"),
        ("pause", 2, "cancelled", "paused"),
        ("signal", 1, "cancelled", "signal"),
    ],
)
def test_the_whole_group_is_stopped(repo, cause, code, outcome, reason):
    process, grandchild = sleeping(repo)
    if cause == "signal":
        process.terminate()
    else:
        repo(cause, "ci-sweeper")
    assert collect(process).returncode == code and not alive(grandchild)
    assert [(e["outcome"], e["reason"]) for e in repo.entries()] == [(outcome, reason)]
    assert repo.json("status")["claims"] == []


def test_a_run_is_stopped_at_its_timeout(repo):
    repo("run", "ci-sweeper", "--timeout", "1s", "--", "sleep", "300", code=1)
    assert [(e["outcome"], e["reason"]) for e in repo.entries()] == [("failed", "timeout")]


class SteppedClock(Clock):
    now = epoch("14:02")

    def __call__(self):
        return self.now


def test_the_lease_is_renewed(repo):
    clock = SteppedClock(SteppedClock.now)
    files = Repository(repo.open().site, clock)
    lease = admission.ask(files, Request(Claim("ci-sweeper"), driver=Driver.RUN)).lease
    loop = files.policy.loop("ci-sweeper").but(command="until [ -e ../go ]; do sleep 0.05; done")
    supervisor = Supervisor(files, Job(loop, lease, print, print, str(repo.root)), Alarm())
    with ThreadPoolExecutor() as pool:
        running = pool.submit(supervisor.run)
        try:
            while clock.now < lease.expires:
                clock.now += lease.ttl * 0.35
                until(lambda: views.current(files).ledger.runs[0].expires == clock.now + lease.ttl)
        finally:
            repo.write("../go", "")
    assert running.result().outcome == "success"


def test_a_command_ends_with_its_lease_although_nobody_stops_it():
    alarm = Alarm()
    sleeper = child.Child(child.Command(["sleep", "300"], print, print, "id"), alarm, life=0.01)
    assert alarm.wait(60) == child.EXITED and sleeper.end() < 0


def test_the_command_dies_with_run(repo):
    process, grandchild = sleeping(repo)
    process.kill()
    collect(process)
    until(lambda: not alive(grandchild))
    until(lambda: repo.verdict("pr-babysitter", "--target", "x") == "defer cooldown")


def test_a_stalled_worker_cannot_disturb_its_successor(repo):
    repo.now = None
    process, grandchild = sleeping(repo, "--manual")
    ledger = sqlite3.connect(
        repo / ".git/loopstate/ledger.sqlite3", timeout=60, isolation_level=None
    )
    with commit.write_lock(repo.open("14:00")), closing(ledger):  # so that it holds neither lock
        ledger.execute("BEGIN EXCLUSIVE")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
    repo("renew", "ci-sweeper", "--lease", 1, "--ttl", "1s")
    until(lambda: not repo.json("status")["claims"])
    successor = repo.lease("ci-sweeper", "--target", "x")
    claims = repo.read("claims-state.md")
    process.send_signal(signal.SIGCONT)
    assert collect(process).returncode == 2 and repo.read("claims-state.md") == claims
    assert not alive(grandchild)
    repo("finish", "ci-sweeper", "--lease", successor)
    assert [e["outcome"] for e in repo.entries()] == ["unreported", "superseded", "success"]


def test_the_agents_own_outcome_outranks_a_clean_exit(repo):
    repo.write("../entry", "\n" + lines(entry("14:02", outcome="failed", error="tests fail")))
    repo("run", "ci-sweeper", "--", "sh", "-c", "cat ../entry >> loop-run-log.md", code=1)
    assert repo.json("audit")["outcomes"] == {"failed": 1}


def test_a_slow_reader_loses_nothing(monkeypatch):
    def read_slowly(data):
        is_ending.wait()
        time.sleep(0.05)  # longer than the grace
        read.append(data)

    monkeypatch.setattr(child, "GRACE", 0)
    read, is_ending, alarm = [], threading.Event(), Alarm()
    echo = child.Child(child.Command(["echo", "all"], read_slowly, print, "id"), alarm, life=300)
    assert alarm.wait(60) == child.EXITED
    is_ending.set()
    assert echo.end() == 0 and read == [b"all\n"]


def test_a_script_that_goes_on_past_its_cap_is_stopped(repo):
    repo.settings("loops: {ci-sweeper: {max_tokens_per_run: 5k}}")
    repo.write("../out", lines(RESULT))
    repo("run", "ci-sweeper", "--", "sh", "-c", "cat ../out; sleep 300", code=1)
    assert repo.entries()[0]["reason"] == "budget"
    assert repo.json("audit")["findings"][0]["rule"] == "over-cap"


def test_a_figure_that_nobody_gave_is_unknown(repo):
    repo.settings("loops: {own: {}}")
    repo("run", "own", "--", "true")
    assert repo.json("audit")["tokens"] is None
