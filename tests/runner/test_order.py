"""Which run comes when: one at a time, at its own time, and after the loops before it."""

import json
import signal
import subprocess
import sys
from datetime import datetime

import pytest
from harness import collect, until, when
from scheduled_loops import MARK, ran
from variants import slow

from loopstate import Gate
from loopstate.decide import granting

NIGHTLY = {"cadence": "1d 02:00", "level": "L1"}


def declare(repo, **loops):
    loops = {name: {"command": MARK} | more for name, more in loops.items()}
    repo.write("LOOP.md", f"---\nloops: {json.dumps(loops)}\n---\n")


def on(day, time):
    return f"2026-06-{day:02}T{time}:00Z"


def status_of(repo, name, **options):
    return {loop["id"]: loop for loop in repo.json("status", **options)["loops"]}[name]


def test_a_run_that_has_only_just_begun_keeps_the_next_slot_waiting(repo):
    assert repo.verdict("ci-sweeper", now="10:10") == "run ok"
    assert repo.verdict("ci-sweeper", now="10:14") == "skip already-running"
    assert repo.verdict("ci-sweeper", now="10:18") == "run ok"
    assert repo.verdict("ci-sweeper", now="10:29") == "run ok"  # it needs no `finish`


def test_a_block_of_python_keeps_its_lease_past_the_next_slot(repo):
    with Gate(repo.root, now=datetime.fromisoformat(when("10:00"))).run("ci-sweeper") as run:
        assert run
        assert repo.verdict("ci-sweeper", now="10:45") == "skip already-running"
    assert [each["outcome"] for each in repo.entries()] == ["skipped", "success"]


def test_a_block_of_python_renews_its_lease(repo, monkeypatch):
    monkeypatch.setattr(granting, "DEFAULT_LIFE", 4)
    repo.use_real_clock()
    gate = Gate(repo.root)
    with gate.run("ci-sweeper", targets=["#1"]) as run:
        first = gate.status().claims[0].expires_at
        until(lambda: gate.status().claims[0].expires_at > first)
    assert run and [each["outcome"] for each in repo.entries()] == ["success"]


@pytest.mark.parametrize("targets, verdict", [([], "run ok"), (["#1"], "skip already-running")])
def test_a_killed_block_holds_up_nothing_but_its_claims(repo, targets, verdict):
    repo.use_real_clock()
    block = f"with Gate().run('ci-sweeper', targets={targets}): os.kill(os.getpid(), 9)"
    script = f"import os\nfrom loopstate import Gate\n{block}"
    assert subprocess.run([sys.executable, "-c", script], cwd=repo.root).returncode == -9
    assert repo.verdict("ci-sweeper", "--manual") == verdict


@pytest.mark.parametrize("first", [slow("scan"), "fix"])
def test_a_manual_run_does_not_stand_in_for_tonights(empty, first):
    loops = {
        "scan": NIGHTLY | {"command": f"sleep 0.3; {MARK}"},
        "fix": NIGHTLY | {"after": ["scan"]},
    }
    declare(empty, **{first: loops[first]} | loops)
    empty("tick", now=on(8, "02:00"))
    empty("run", "scan", "--manual", now=on(8, "15:00"))
    empty("tick", now=on(9, "02:00"))
    assert ran(empty) == ["scan", "fix", "scan", "scan", "fix"]


def test_a_loop_that_cannot_run_tonight_is_not_waited_for(empty):
    declare(empty, scan=NIGHTLY, fix=NIGHTLY | {"after": ["scan"]})
    empty("run", "scan", "--manual", now=on(8, "15:00"))
    assert empty.verdict("fix", now=on(9, "01:59")) == "defer dependency"
    empty("pause", "scan", now=on(9, "02:00"))
    assert empty.verdict("fix", now=on(9, "02:00")) == "run ok"


def test_a_loop_that_is_always_at_work_does_not_starve_the_next(empty):
    declare(empty, scan={"cadence": "15m"}, fix=NIGHTLY | {"after": ["scan"]})
    empty.cycle("scan", now="01:45")
    number = empty.lease("scan", "--ttl=1h", now="02:00")
    assert empty.verdict("fix", now="02:00") == "defer dependency"
    empty("finish", "scan", "--lease", number, now="02:20")
    assert empty.verdict("scan", now="02:20") == "run ok"
    assert empty.verdict("fix", now="02:20") == "run ok"


@pytest.mark.parametrize("cap", [{"max_runs_per_day": 1}, slow({"daily_tokens": 1000})])
def test_a_manual_run_does_not_move_a_nightly_loop_to_midnight(empty, cap):
    declare(empty, nightly={"cadence": "1d 22:09"} | cap)
    empty("tick", now=on(7, "12:00"))
    empty.cycle("nightly", "--tokens=1000", now=on(8, "15:00"))
    assert status_of(empty, "nightly", now=on(8, "16:00"))["next_run"] == on(9, "22:09")
    events = empty.json("plan", now=on(8, "23:00"))["events"]
    assert not [each for each in events if "T00:00" in each["at"]]
    empty("tick", now=on(8, "22:09"))
    empty("tick", now=on(9, "00:00"))
    assert empty.verdict("nightly", now=on(9, "00:15")) == "skip not-due"
    assert ran(empty) == []
    empty("tick", now=on(9, "22:09"))
    assert ran(empty) == ["nightly"]


def test_a_machine_that_sleeps_at_night_still_runs_each_morning(empty):
    declare(empty, nightly={"cadence": "1d 22:09", "max_runs_per_day": 1})
    for day in (6, 7, 8, 9):
        empty("tick", now=on(day, "08:00"))
    assert ran(empty) == ["nightly"] * 3


def test_with_no_cadence_a_loop_starts_once_for_each_success(empty):
    scan = NIGHTLY | {"command": f"{MARK}; test ! -e ../broken"}
    declare(empty, scan=scan, fix={"after": ["scan"]}, tell={"after": ["fix"]})
    events = empty.json("plan", now="01:00")["events"]
    assert [each["loop"] for each in events if each["decision"] == "run"][:3] == [
        "scan",
        "fix",
        "tell",
    ]
    empty("tick", now=on(8, "01:00"))
    assert status_of(empty, "fix", now=on(8, "01:00"))["waits_for"] == "dependency"
    empty("tick", now=on(8, "02:00"))
    empty("tick", now=on(8, "02:01"))
    empty.write("../broken", "")
    empty("tick", now=on(9, "02:00"), code=1)
    assert ran(empty) == [each["pattern"] for each in empty.entries()]
    assert ran(empty) == ["scan", "fix", "tell", "scan"]
    empty.cycle("scan", now=on(9, "03:00"))
    assert status_of(empty, "fix", now=on(9, "03:00"))["next_run"] == on(9, "03:00")
    assert "none of these entries starts it" in empty("export", "systemd").stderr


def test_the_daemon_starts_a_loop_that_follows_a_manual_run(empty):
    declare(empty, scan={}, fix={"after": ["scan"]})
    daemon = empty.start("daemon", now="14:05")
    try:
        assert daemon.stdout.readline() == "Scheduling fix.\n"
        empty("run", "scan")
        until(lambda: ran(empty) == ["scan", "fix"])
    finally:
        daemon.send_signal(signal.SIGTERM)
        collect(daemon)


@pytest.mark.parametrize(
    "scan, fix",
    [
        ({"cadence": "1m", "when": {"command": "exit 1"}}, {"after": ["scan"]}),
        slow({}, {"after": ["scan"], "cadence": "manual"}),
        slow({"after": ["fix"]}, {"after": ["scan"]}),
    ],
)
def test_what_does_not_start_a_loop_with_no_cadence(empty, scan, fix):
    declare(empty, scan={}, fix={})
    empty.cycle("scan", now="13:00")
    if "when" in scan:
        empty.cycle("fix", now="13:30")
    declare(empty, scan=scan, fix=fix)
    for time in ("14:00", "14:01"):
        empty("tick", now=time)
    assert ran(empty) == []


def test_a_pre_flight_is_asked_once_for_each_success(empty):
    fix = {"after": ["scan"], "when": {"command": f"echo asked >> {empty / '../ran'}; exit 1"}}
    declare(empty, scan=NIGHTLY, fix=fix)
    for time in ("02:00", "02:05", "02:10"):
        empty("tick", now=time)
    assert ran(empty) == ["scan", "asked"]


def test_one_run_by_hand_promises_no_next(empty):
    declare(empty, scan={"cadence": "1h"})
    empty("run", "scan", now="14:02")
    shown = empty("status", now="14:05").stdout
    assert "nothing will start it" in " ".join(shown.split()) and "15:00" not in shown
    empty("run", "scan", now="15:00")  # as a timer does
    assert status_of(empty, "scan", now="15:05")["waits_for"] is None
