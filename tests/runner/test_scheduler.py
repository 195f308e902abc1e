import os
import pty
import signal

import pytest
from harness import collect, entry, race, until
from scheduled_loops import MARK, configure, ran
from variants import slow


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
        other={"cadence": "30m", "command": meet, "level": "L1"},
    )
    decided = [(n["loop"], n["reason"]) for n in repo.json("tick", now="14:00", code=0)["loops"]]
    assert decided == [("ci-sweeper", "ok"), ("pr-babysitter", "collision"), ("other", "ok")]
    for at in ("14:01", "14:02", "14:03"):
        repo("tick", now=at)
    reasons = [e["reason"] for e in repo.entries() if e["pattern"] == "pr-babysitter"]
    assert reasons == ["collision", "ok"]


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


def test_ticks_through_a_repeated_hour(empty):
    empty.write(
        "LOOP.md",
        "---\ntimezone: America/New_York\nloops: "
        f"{{a1: {{cadence: 30 1 * * *, command: '{MARK}'}}}}\n---\n",
    )
    for at in ("04:00", "05:30", "06:00", "06:30", "07:30", "05:31"):
        empty("tick", now=f"2026-11-01T{at}:00Z")
    assert ran(empty) == ["a1"]


def test_the_daemon_follows_edits_and_survives_a_half_saved_file(repo):
    repo.now = None
    daemon = repo.start("daemon")
    configure(repo, fast={"cadence": "1s"})
    until(lambda: len(ran(repo)) >= 2)
    good = repo.read("LOOP.md")
    repo.write("LOOP.md", good[:30])
    assert any("LOOP.md:1" in line for line in daemon.stderr)
    repo.write("LOOP.md", good.replace("fast", "renamed"))
    until(lambda: "renamed" in ran(repo))
    daemon.terminate()
    assert collect(daemon).returncode == 0
    slots = [(e["pattern"], e["slot"]) for e in repo.entries() if e["lease"]]
    assert len(slots) == len(set(slots)) >= 3


@pytest.mark.parametrize("how", [slow(signal.SIGTERM), signal.SIGKILL])
def test_a_restart_in_mid_run_doubles_nothing(repo, how):
    endless = {"command": f"{MARK}; sleep 300"}
    configure(repo, ci_sweeper=endless)
    repo.log(entry("13:45"))
    first = repo.start("daemon")
    until(lambda: ran(repo))
    first.send_signal(how)
    collect(first)
    configure(repo, ci_sweeper=endless, probe={"cadence": "1s", "command": "touch ../probed"})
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


def test_the_daemon_outlives_its_terminal(repo):
    configure(repo, probe={"cadence": "1s"})
    ours, theirs = pty.openpty()
    daemon = repo.start("daemon", stdout=theirs, env={"TERM": "xterm"})
    os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    until(lambda: len(ran(repo)) > 1)
    daemon.terminate()
    assert collect(daemon).returncode == 0
    assert "success" in [entry["outcome"] for entry in repo.entries()]


@pytest.mark.parametrize("starter", [["tick"], slow(["run", "daily-triage"])])
def test_an_edited_cadence_waits_for_its_next_slot_and_says_so(repo, starter):
    configure(repo, daily_triage={})
    repo(*starter, now="08:00")
    configure(repo, daily_triage={"cadence": "1d 09:30"})
    loops = repo.json("status", now="23:00")["loops"]
    (shown,) = [each for each in loops if each["id"] == "daily-triage"]
    assert (shown["waits_for"], shown["next_run"]) == ("edited", "2026-06-10T09:30:00Z")
    assert "edited, so it waits for its next slot, at" in repo("tick", now="23:00").stdout
    assert repo("tick", now="23:01").stdout == "" and len(ran(repo)) == 1
    repo("tick", now="2026-06-10T09:30:02Z")
    assert len(ran(repo)) == 2


def test_tick_and_status_say_that_a_new_loop_waits(repo):
    configure(repo, ci_sweeper={})
    assert "no scheduler has seen it" in repo("status").stdout
    waiting = [{"loop": "ci-sweeper", "reason": "new", "next_run": "2026-06-09T14:15:00Z"}]
    assert repo.json("tick")["waiting"] == waiting
