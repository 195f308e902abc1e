import json
import os
import pty
import signal
import subprocess
from collections import Counter
from datetime import date
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from harness import collect, entry, epoch, program, race, until

from loopstate.model.clock import local
from loopstate.repository import views
from loopstate.runner.plan import simulate

MARK = "echo $LOOPSTATE_LOOP >> ../ran"


def configure(repo, **loops):
    repo.settings(
        "loops: " + json.dumps({name: {"command": MARK} | more for name, more in loops.items()})
    )


def ran(repo):
    return repo.read("../ran").split() if (repo / "../ran").exists() else []


def test_a_new_loop_waits_and_overlapping_ticks_double_nothing(repo):
    configure(repo, ci_sweeper={}, pr_babysitter={})
    repo("tick")
    repo("tick", now="14:09")
    assert ran(repo) == []
    assert {
        result.returncode for result in race(repo.start("tick", now="14:15") for _ in range(8))
    } == {0}
    assert (
        sorted(ran(repo))
        == sorted(e["pattern"] for e in repo.entries())
        == ["ci-sweeper", "pr-babysitter"]
    )


def test_parallel_by_priority_and_refusals_once_a_slot(repo):
    meet = (
        "touch ../$LOOPSTATE_LOOP; until [ -e ../ci-sweeper -a -e ../other ]; do sleep 0.05; done"
    )
    configure(
        repo,
        pr_babysitter={"targets": ["x"]},
        ci_sweeper={"targets": ["x"], "command": meet},
        other={"cadence": "30m", "command": meet},
    )
    decided = [(n["loop"], n["reason"]) for n in repo.json("tick", now="14:00", code=0)["loops"]]
    assert decided == [("ci-sweeper", "ok"), ("pr-babysitter", "collision"), ("other", "ok")]
    for at in ("14:01", "14:02", "14:03"):
        repo("tick", now=at)
    assert [e["reason"] for e in repo.entries() if e["pattern"] == "pr-babysitter"] == [
        "collision",
        "cooldown",
    ]


def test_a_deferred_loop_is_retried_at_its_time(repo):
    configure(repo, dependency_sweeper={})
    repo.write("STATE.md", "main_ci: red\n")
    repo("tick", now="12:00")
    repo.write("STATE.md", "main_ci: green\n")
    repo("tick", now="13:59")
    assert ran(repo) == []
    repo("tick", now="14:00")
    assert ran(repo) == ["dependency-sweeper"]


def test_only_front_matter_is_executed(empty):
    empty.write("LOOP.md", f"| Loop | Cadence | Command |\n|-|-|-|\n| a1 | 1m | {MARK} |")
    empty.write("sub/LOOP.md", f"---\nloops: {{a1: {{command: '{MARK}'}}}}\n---\n")
    assert "nothing to start" in empty("tick").stderr and ran(empty) == []


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe"])
def test_a_year_doubles_and_loses_no_slot(empty, zone):
    cadences = {"a1": "1h", "b1": "6h", "c1": "1d 02:15", "d1": "45 1 * * *", "e1": "30 2 * * 0"}
    empty.write("LOOP.md", "")
    empty.settings(
        f"timezone: {zone}\nloops: " + json.dumps({n: {"cadence": c} for n, c in cadences.items()})
    )
    tz = ZoneInfo(zone)
    plan = simulate(
        views.current(empty.open("2025-12-30T00:00:00Z")), epoch("2027-01-03T00:00:00Z")
    )
    assert {event.decision for event in plan.events} == {"run"}
    days = Counter((event.loop, local(event.at, tz).date()) for event in plan.events)
    for day in map(
        date.fromordinal, range(date(2026, 1, 1).toordinal(), date(2027, 1, 1).toordinal())
    ):
        assert [days[loop, day] for loop in ("b1", "c1", "d1", "e1")] == [
            4,
            1,
            1,
            day.weekday() == 6,
        ]
    assert {b - a for a, b in pairwise(e.at for e in plan.events if e.loop == "a1")} == {3600}


def test_ticks_through_a_repeated_hour(empty):
    empty.write(
        "LOOP.md",
        "---\ntimezone: America/New_York\nloops: "
        f"{{a1: {{cadence: 30 1 * * *, command: '{MARK}'}}}}\n---\n",
    )
    for at in ("04:00", "05:30", "06:00", "06:30", "07:30", "05:31"):
        empty("tick", now=f"2026-11-01T{at}:00Z")
    assert ran(empty) == ["a1"]


def test_plan_forecasts_and_staggers(repo):
    repo.log(entry("09:00", tokens=100_000))
    plan = repo.json("plan", now="14:00", code=0)
    first = plan["loops"][0]
    assert (first["basis"], first["runs_out_at"]) == ("history", "2026-06-09T16:00:00Z")
    assert {(e["decision"], e["reason"]) for e in plan["events"]} == {
        ("run", "ok"),
        ("skip", "budget"),
        ("defer", "outside-window"),
    }
    repo.settings(
        "loops: "
        + json.dumps({each["loop"]: {"cadence": each["cadence"]} for each in plan["stagger"]})
    )
    assert plan["clashes"] and repo.json("plan", "--week")["clashes"] == []
    assert max(map(len, repo("plan").stdout.splitlines())) <= 80


def test_the_daemon_follows_edits_and_survives_a_half_saved_file(repo):
    repo.now = None
    daemon = repo.start("daemon")
    configure(repo, fast={"cadence": "1s"})
    until(lambda: len(ran(repo)) >= 2)
    good = repo.read("LOOP.md")
    repo.write("LOOP.md", good[:30])
    assert "LOOP.md:1" in daemon.stderr.readline()
    repo.write("LOOP.md", good.replace("fast", "renamed"))
    until(lambda: "renamed" in ran(repo))
    daemon.terminate()
    assert collect(daemon).returncode == 0
    slots = [(e["pattern"], e["slot"]) for e in repo.entries() if e["lease"]]
    assert len(slots) == len(set(slots)) >= 3


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_in_mid_run_doubles_nothing(repo, how):
    configure(
        repo,
        ci_sweeper={"command": f"{MARK}; sleep 300"},
        probe={"cadence": "1s", "command": "touch ../probed"},
    )
    repo.log(entry("13:45"))
    first = repo.start("daemon")
    until(lambda: ran(repo))
    first.send_signal(how)
    collect(first)
    (repo / "../probed").unlink(missing_ok=True)
    second = repo.start("daemon", now="14:03")
    until((repo / "../probed").exists)
    second.terminate()
    assert collect(second).returncode == 0 and ran(repo) == ["ci-sweeper"]


def test_the_live_view(repo):
    ours, theirs = pty.openpty()
    daemon = repo.start("daemon", stdout=theirs, env={"TERM": "xterm"})
    screen = b""
    while b"daily-triage" not in screen:
        screen += os.read(ours, 4096)
    daemon.send_signal(signal.SIGINT)
    assert collect(daemon).returncode == 0 and b"\x1b[" in screen
    os.close(ours)
    os.close(theirs)


@pytest.fixture
def awkward(repo):
    configure(
        repo,
        ci_sweeper={},
        daily_triage={},
        odd={"cadence": "Mon-Fri 08:30 Asia/Kolkata"},
        seven={"cadence": "7m"},
    )
    repo.root = repo.root.rename(repo.root.parent / 'it\'s 100% "$odd"')
    return repo


def test_the_cron_entry_works(awkward):
    command = awkward("export", "cron").stdout.splitlines()[-1].removeprefix("* * * * * ")
    assert "%" not in command.replace("\\%", "")
    awkward("tick")
    subprocess.run(
        ["/bin/sh", "-c", command.replace("\\%", "%") + " --now 2026-06-09T14:15Z"],
        cwd="/",
        check=True,
    )
    assert "ci-sweeper" in ran(awkward)


def test_systemd_accepts_the_units(awkward, tmp_path):
    awkward("export", "systemd", "--output", tmp_path / "units")
    units = sorted((tmp_path / "units").iterdir())
    result = subprocess.run(
        [program("systemd-analyze"), "verify", *units], capture_output=True, text=True
    )
    assert (len(units), result.returncode) == (8, 0) and "loopstate" not in result.stderr
    text = "".join(unit.read_text() for unit in units)
    assert (
        "OnCalendar=Mon,Tue,Wed,Thu,Fri *-*-* 08:30:00 Asia/Kolkata" in text
        and '100%% \\"$$odd\\"' in text
    )


def test_plan_with_a_spent_cap_and_a_start_just_before_midnight(repo):
    repo.log(entry("09:00", tokens=10**6))
    repo.settings('loops: {a1: {cadence: "59 23 * * 2"}, b1: {cadence: "59 23 * * 2"}}')
    plan = repo.json("plan")
    assert plan["loops"][0]["runs_out_at"] == "2026-06-09T14:02:00Z"
    assert plan["stagger"][-1] == {"loop": "b1", "delay_minutes": -1, "cadence": "58 23 * * 2"}
