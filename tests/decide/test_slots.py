import pytest
from decide.situations import (
    HIGH,
    MIDNIGHT,
    NEVER,
    answer,
    at,
    every,
    lease,
    loop,
    request,
    run,
    situation,
)

from loopstate.decide import slots
from loopstate.model.cadence import Cadence, Window
from loopstate.model.clock import DAY, HOUR
from loopstate.model.terms import Outcome

HOURLY = loop("hourly", cadence=every(60))
OFFICE = loop("office", cadence=every(60), active_hours=Window(9 * HOUR, 17 * HOUR))
MORNINGS = loop("mornings", cadence=Cadence(DAY, times=[9 * HOUR]))


def not_due(now, asker=HOURLY, **flags):
    return slots.not_due(now, asker, request(asker, **flags))


def served(name, slot):
    return run(name, slot, lease=1, slot=at(slot))


@pytest.mark.parametrize(
    ("minutes", "time", "slot"),
    [
        (60, "14:00", "14:00"),
        (60, "14:57:59", "14:00"),
        (60, "14:58", "15:00"),
        (10, "14:08:59", "14:00"),
        (10, "14:09", "14:10"),
    ],
)
def test_a_call_may_be_early_by_a_tenth_of_the_period_or_two_minutes(minutes, time, slot):
    asker = loop("asker", cadence=every(minutes))
    assert slots.slot_for(situation(asker, now=time), asker, request(asker)) == at(slot)


@pytest.mark.parametrize("flag", ["manual", "punctual"])
def test_a_manual_or_scheduled_call_never_serves_a_slot_early(flag):
    now = situation(HOURLY, now="14:59")
    assert slots.slot_for(now, HOURLY, request(HOURLY, **{flag: True})) == at("14:00")


def test_a_slot_gets_one_run():
    refusal = not_due(situation(HOURLY, runs=[served("hourly", "14:00")]))
    assert answer(refusal) == "skip not-due"
    assert refusal.retry_at == at("15:00")
    assert "14:00 UTC" in refusal.headline
    assert "15:00 UTC" in refusal.message


def test_missed_slots_collapse_into_one_that_is_due():
    assert not_due(situation(HOURLY, runs=[served("hourly", "09:00")])) is None


def test_a_manual_call_passes_over_a_served_slot():
    assert not_due(situation(HOURLY, runs=[served("hourly", "14:00")]), manual=True) is None


def test_a_run_serves_the_slot_that_it_was_granted_for():
    early = run("hourly", "13:59", lease=1, slot=at("14:00"))
    assert answer(not_due(situation(HOURLY, runs=[early]))) == "skip not-due"


def test_a_live_run_serves_its_slot():
    now = situation(HOURLY, leases=[lease("hourly", slot=at("14:00"))])
    assert answer(not_due(now)) == "skip not-due"


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (run("hourly", "14:00"), "skip not-due"),
        (run("hourly", "13:59:59"), "run"),
        (run("hourly", "14:03"), "run"),
        (run("hourly", "14:01", Outcome.SKIPPED), "run"),
        (run("other", "14:01"), "run"),
    ],
)
def test_an_agents_own_entry_serves_the_slot_that_it_is_in(entry, expected):
    assert answer(not_due(situation(HOURLY, runs=[entry]))) == expected


@pytest.mark.parametrize(("name", "expected"), [("hourly", "skip not-due"), ("other", "run")])
def test_a_run_that_only_the_ledger_knows_serves_its_slot(name, expected):
    now = situation(HOURLY)
    now.past_runs = [served(name, "14:00")]
    assert answer(not_due(now)) == expected


def test_a_clock_that_steps_back_does_not_serve_a_slot_again():
    now = situation(HOURLY, runs=[served("hourly", "16:00")])
    assert not_due(now).retry_at == at("17:00")


@pytest.mark.parametrize(
    ("slot", "expected"), [("2026-06-10 14:02", "skip not-due"), ("2026-06-10 14:03", "run")]
)
def test_a_slot_served_over_a_day_ahead_does_not_silence_the_loop(slot, expected):
    now = situation(HOURLY)
    now.past_runs = [served("hourly", slot)]
    assert answer(not_due(now)) == expected


def test_a_loop_with_no_cadence_is_always_due():
    now = situation(runs=[run("high", "14:01")])
    assert not_due(now, HIGH) is None


def test_a_cadence_that_never_fires_is_never_due():
    never = loop("never", cadence=NEVER)
    refusal = not_due(situation(never), never)
    assert answer(refusal) == "skip not-due"
    assert "never fires" in refusal.message


@pytest.mark.parametrize(("time", "opens"), [("08:59:59", "09:00"), ("17:00", "2026-06-10 09:00")])
def test_a_call_outside_the_active_hours_is_deferred_to_their_start(time, opens):
    refusal = slots.outside_window(situation(OFFICE, now=time), OFFICE, request(OFFICE))
    assert answer(refusal) == "defer outside-window"
    assert refusal.retry_at == at(opens)
    assert "09:00 UTC" in refusal.message


@pytest.mark.parametrize(
    ("time", "manual"), [("09:00", False), ("16:59:59", False), ("03:00", True)]
)
def test_a_call_within_the_active_hours_or_a_manual_one_may_run(time, manual):
    asked = request(OFFICE, manual=manual)
    assert slots.outside_window(situation(OFFICE, now=time), OFFICE, asked) is None


def test_slots_fall_in_the_configured_zone():
    nine_in_tokyo = "00:00"
    now = situation(MORNINGS, runs=[served("mornings", nine_in_tokyo)], timezone="Asia/Tokyo")
    assert slots.slot_for(now, MORNINGS, request(MORNINGS, manual=True)) == at(nine_in_tokyo)
    assert not_due(now, MORNINGS).retry_at == MIDNIGHT


def test_active_hours_lie_in_the_configured_zone():
    now = situation(OFFICE, timezone="Asia/Tokyo")
    assert slots.outside_window(now, OFFICE, request(OFFICE)).retry_at == MIDNIGHT
