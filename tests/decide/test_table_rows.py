"""The order of the decision table, and the rows that it decides itself."""

import pytest
from decide.situations import (
    HIGH,
    LOW,
    answer,
    at,
    denied,
    every,
    lease,
    loop,
    request,
    run,
    situation,
    wait,
    written,
)

from loopstate.decide import table
from loopstate.model.cadence import Window
from loopstate.model.clock import HOUR
from loopstate.model.notes import Attempts, Notes
from loopstate.model.places import Place
from loopstate.model.terms import CiState, Level, Outcome

ROWS = [
    "skip paused",
    "skip not-due",
    "defer outside-window",
    "skip already-running",
    "skip budget",
    "skip breaker",
    "skip report-only",
    "skip denylist",
    "skip collision",
    "defer priority",
    "defer main-red",
    "defer cooldown",
    "defer dependency",
    "run",
]
FOLLOWER = loop("follower", after=["high"])


def decide(now, asker, *targets, **flags):
    return table.decide(now, asker, request(asker, *targets, **flags))


def used_up_attempts(by):
    return Notes("STATE.md", by, attempts=[Attempts(by, 3, 3, Place("STATE.md"), ["#1"])])


def decide_when_all_apply(rows, manual=False):
    asker = loop("asker", needs_green_main=True)
    now = situation(HIGH, asker)
    if "skip paused" in rows:
        asker.enabled = False
    if "skip not-due" in rows:
        asker.cadence = every(360)
        now.history.add(run("asker", "12:00"))
    if "defer outside-window" in rows:
        asker.active_hours = Window(18 * HOUR, 22 * HOUR)
    if "skip already-running" in rows:
        now.ledger.leases.append(lease("asker"))
    if "skip budget" in rows:
        asker.max_runs_per_day = 0
    if "skip breaker" in rows:
        now.project.notes.append(used_up_attempts("asker"))
    if "skip report-only" in rows:
        asker.level = Level.L1
    if "skip denylist" in rows:
        now.policy.denylist.append(denied("src"))
    if "skip collision" in rows:
        now.project.written.append(written("high", "#1"))
    if "defer priority" in rows:
        now.ledger.waits.append(wait("high", "#1"))
    if "defer main-red" in rows:
        now.project.live_main_ci = CiState.RED
    if "defer cooldown" in rows:
        now.history.add(run("high", "13:30", targets=["#1"]))
    if "defer dependency" in rows:
        asker.after = ["never-ran"]
    return decide(now, asker, "#1", paths=["src"], manual=manual)


@pytest.mark.parametrize("first", ROWS)
def test_the_first_row_that_applies_decides(first):
    assert answer(decide_when_all_apply(ROWS[ROWS.index(first) :])) == first


@pytest.mark.parametrize("row", ROWS)
def test_manual_passes_over_the_schedule_and_nothing_else(row):
    expected = row
    if row in ("skip not-due", "defer outside-window"):
        expected = "run"
    assert answer(decide_when_all_apply([row], manual=True)) == expected


def test_a_running_loop_is_told_how_to_end_its_run():
    refusal = decide(situation(leases=[lease("high", number=7)]), HIGH)
    assert refusal.blocked_by == ["high"]
    assert "`loopstate finish high --lease 7`" in refusal.message


@pytest.mark.parametrize(
    ("by", "remedy"), [("high", "`loopstate resume high`"), ("*", "`loopstate resume`")]
)
def test_an_open_breaker_names_the_command_that_closes_it(by, remedy):
    refusal = decide(situation(notes=[used_up_attempts(by)]), LOW, "#1")
    assert (refusal.trip.loop, refusal.trip.target) == (by, "#1")
    assert remedy in refusal.message


def test_a_failing_loop_is_stopped_whatever_it_asks_for():
    runs = [run("low", time, Outcome.FAILED, error="boom") for time in ("13:30", "13:40", "13:50")]
    assert answer(decide(situation(runs=runs), LOW)) == "skip breaker"


def test_a_loop_that_may_only_report_runs_if_it_claims_nothing():
    reporter = loop("reporter", level=Level.L1)
    assert decide(situation(reporter), reporter) is None
    assert "L1" in decide(situation(reporter), reporter, "#1").message


def test_only_a_path_wholly_inside_the_denylist_is_refused():
    now = situation(denylist=[denied("src/auth")])
    assert decide(now, LOW, paths=["src/**"]) is None
    refusal = decide(now, LOW, paths=["docs", "src/auth/*.py"])
    assert answer(refusal) == "skip denylist"
    assert "LOOP.md:21" in refusal.message


@pytest.mark.parametrize(
    ("asker", "targets", "expected"),
    [
        (LOW, [], "skip collision"),
        (LOW, ["#3"], "run"),
        (LOW.but(level=Level.L1), [], "run"),
        (HIGH, [], "run"),
        (loop("middle"), [], "run"),
    ],
)
def test_a_loop_that_acts_and_asks_for_nothing_is_judged_on_its_written_claims(
    asker, targets, expected
):
    claims = [written("low", "#1"), written("low", "#2"), written("high", "#2")]
    assert answer(decide(situation(written=claims), asker, *targets)) == expected


@pytest.mark.parametrize(("level", "expected"), [(Level.L2, "defer main-red"), (Level.L1, "run")])
def test_dependency_sweeper_needs_a_green_main_only_when_it_acts(level, expected):
    sweeper = loop("dependency-sweeper", level=level)
    now = situation(sweeper)
    now.project.live_main_ci = CiState.RED
    assert answer(decide(now, sweeper)) == expected


@pytest.mark.parametrize(
    ("latest", "expected"),
    [
        (Outcome.SUCCESS, "run"),
        (Outcome.NO_OP, "run"),
        (Outcome.OTHER, "run"),
        (Outcome.FAILED, "defer dependency"),
        (Outcome.UNREPORTED, "defer dependency"),
        (Outcome.CANCELLED, "defer dependency"),
        (Outcome.SUPERSEDED, "defer dependency"),
    ],
)
def test_a_dependency_is_judged_on_its_latest_run(latest, expected):
    runs = [run("high", "08:00"), run("high", "09:00"), run("high", "10:00", latest)]
    assert answer(decide(situation(runs=runs), FOLLOWER)) == expected


@pytest.mark.parametrize(
    ("theirs", "own", "expected"),
    [
        (run("high", "11:00"), run("follower", "10:00"), "run"),
        (run("high", "10:00"), run("follower", "10:00"), "run"),
        (run("high", "09:59:59"), run("follower", "10:00"), "defer dependency"),
        (run("high", "09:00", duration=2 * HOUR), run("follower", "10:00"), "run"),
        (run("high", "09:00", lease=1), run("follower", "10:00"), "defer dependency"),
        (run("high", "09:00"), run("follower", "10:00", lease=1), "defer dependency"),
        (run("high", "10:00", lease=2), run("follower", "10:00", lease=1), "run"),
        (
            run("high", "10:00", lease=1, duration=1),
            run("follower", "10:00", lease=2),
            "defer dependency",
        ),
        (run("high", "10:00", lease=1, duration=2), run("follower", "10:00", lease=2), "run"),
    ],
)
def test_a_dependency_must_have_ended_since_the_loops_own_last_start(theirs, own, expected):
    earlier = [run("high", "01:00"), run("high", "02:00")]
    earlier += [run("follower", "03:00"), run("follower", "04:00")]
    assert answer(decide(situation(runs=[*earlier, theirs, own]), FOLLOWER)) == expected


def test_unmet_dependencies_are_named_and_asked_about_again_in_five_minutes():
    follower = loop("follower", after=["high", "middle", "low"])
    refusal = decide(situation(runs=[run("middle", "09:00")]), follower)
    assert refusal.blocked_by == ["high", "low"]
    assert refusal.retry_at == at("14:07")
    assert "high and low" in refusal.message
