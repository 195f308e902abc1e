import pytest
from decide.situations import HIGH, MIDNIGHT, NOW, at, every, lease, loop, run, situation, wait

from loopstate.decide import scheduling
from loopstate.decide.situation import Refusal, Request
from loopstate.model.cadence import Cadence, Window
from loopstate.model.claims import Claim
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.ledger import SchedulerMemory
from loopstate.model.terms import Driver, Reason, Verdict

HOURLY = loop("hourly", cadence=every(60))
RED_MAIN = Refusal(Verdict.DEFER, Reason.MAIN_RED, "", retry_at=at("16:02"))
NO_BUDGET = Refusal(Verdict.SKIP, Reason.BUDGET, "", retry_at=MIDNIGHT)


def seen(first_seen="09:00", **more):
    now = situation(HOURLY, **more)
    now.ledger.scheduled["hourly"] = SchedulerMemory(at(first_seen))
    return now


def refused(*refusals, then, asker=HOURLY):
    """The situation at a later time, after these refusals at 14:02."""
    now = seen()
    for refusal in refusals:
        now.ledger.scheduled["hourly"] = scheduling.memory_after(now, asker, refusal)
    now.now = at(then)
    return now


def test_the_scheduler_asks_for_the_loops_declared_claims():
    asked = scheduling.request_for(loop("a", targets=["main"], paths=["src"]))
    claim = Claim("a", ["main"], ["src"])
    assert asked == Request(claim, punctual=True, is_scheduled=True, driver=Driver.RUN)


@pytest.mark.parametrize(
    ("first_seen", "time", "due"),
    [
        ("14:02", "14:02", False),
        ("14:02", "14:59:59", False),
        ("14:02", "15:00", True),
        ("14:00", "14:02", True),
    ],
)
def test_a_new_loop_first_runs_at_its_next_slot_and_never_early(first_seen, time, due):
    assert scheduling.is_due(seen(first_seen, now=time), HOURLY) == due


def test_a_loop_is_first_seen_now():
    assert scheduling.memory_of(situation(HOURLY), HOURLY).first_seen == NOW


@pytest.mark.parametrize(("last_run", "due"), [("09:00", True), ("14:00", False)])
def test_a_loop_that_has_run_is_due_while_its_latest_slot_is_unserved(last_run, due):
    assert scheduling.is_due(situation(HOURLY, runs=[run("hourly", last_run)]), HOURLY) == due


def test_a_loop_with_no_cadence_is_never_due():
    assert not scheduling.is_due(situation(runs=[run("high", "09:00")]), HIGH)


def test_a_loop_first_seen_under_a_clock_that_was_ahead_runs_at_its_next_slot():
    now = seen(first_seen="2027-01-01 00:00")
    now.ledger.scheduled["hourly"] = scheduling.memory_of(now, HOURLY)
    assert not scheduling.is_due(now, HOURLY)
    now.now = at("15:00")
    assert scheduling.is_due(now, HOURLY)


@pytest.mark.parametrize("reason", [Reason.COLLISION, Reason.PRIORITY, Reason.DEPENDENCY])
def test_it_asks_again_at_once_for_what_can_end_at_any_moment(reason):
    refusal = Refusal(Verdict.DEFER, reason, "", retry_at=at("14:07"))
    assert scheduling.is_due(refused(refusal, then="14:02:01"), HOURLY)


def test_it_asks_again_at_once_after_a_skip():
    assert scheduling.is_due(refused(RED_MAIN, NO_BUDGET, then="14:02:01"), HOURLY)


@pytest.mark.parametrize("reason", [Reason.OUTSIDE_WINDOW, Reason.MAIN_RED])
@pytest.mark.parametrize(("time", "due"), [("16:01:59", False), ("16:02", True)])
def test_it_waits_for_the_retry_time_after_a_closed_window_or_a_red_main(reason, time, due):
    assert scheduling.is_due(refused(RED_MAIN.but(reason=reason), then=time), HOURLY) == due


def test_an_edit_of_the_active_hours_ends_the_wait():
    evenings = HOURLY.but(active_hours=Window(18 * HOUR, 22 * HOUR))
    afternoons = HOURLY.but(active_hours=Window(12 * HOUR, 22 * HOUR))
    closed = Refusal(Verdict.DEFER, Reason.OUTSIDE_WINDOW, "", retry_at=at("18:00"))
    now = refused(closed, then="14:03", asker=evenings)
    assert not scheduling.is_due(now, evenings)
    assert scheduling.is_due(now, afternoons)


def test_a_refusal_is_logged_once_for_each_slot_and_reason():
    assert scheduling.is_news(refused(NO_BUDGET, then="14:59"), HOURLY, RED_MAIN)
    assert not scheduling.is_news(refused(NO_BUDGET, then="14:59"), HOURLY, NO_BUDGET)
    assert not scheduling.is_news(refused(NO_BUDGET, RED_MAIN, then="14:59"), HOURLY, NO_BUDGET)
    assert scheduling.is_news(refused(NO_BUDGET, then="15:00"), HOURLY, NO_BUDGET)


def test_the_next_event_is_a_slot_or_else_the_new_day():
    assert scheduling.next_event(situation(), [HIGH, HOURLY]) == at("15:00")
    assert scheduling.next_event(situation(), [HIGH]) == MIDNIGHT


@pytest.mark.parametrize(("time", "expected"), [("14:02", at("16:02")), ("16:02", MIDNIGHT)])
def test_a_retry_time_is_an_event_until_it_has_come(time, expected):
    assert scheduling.next_event(refused(RED_MAIN, then=time), []) == expected


@pytest.mark.parametrize(
    "claims", [{"leases": [lease("low", until="14:10")]}, {"waits": [wait("low", until="14:10")]}]
)
def test_the_end_of_a_lease_or_a_wait_by_every_clock_is_an_event(claims):
    now = situation(**claims)
    now.skew = 30
    assert scheduling.next_event(now, [HOURLY]) == at("14:10:30")


def test_the_next_slot_falls_in_the_configured_zone():
    late = loop("late", cadence=Cadence(DAY, times=[23 * HOUR + 30 * MINUTE]))
    assert scheduling.next_event(situation(timezone="Asia/Tokyo"), [late]) == at("14:30")
