import pytest
from decide.situations import HIGH, MIDNIGHT, at, every, loop, situation

from loopstate.decide import starts
from loopstate.model.cadence import Cadence, Window
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.terms import Level

TODAY = at("00:00")


def daily(name, time, **days):
    return loop(name, cadence=Cadence(DAY, times=[int(at(time) - TODAY)], **days))


def clashes(*loops):
    found = starts.clashes(situation(*loops).policy, TODAY)
    return [(clash.higher.id, clash.lower.id, clash.at) for clash in found]


def staggered(*loops):
    return starts.staggered(situation(*loops).policy, TODAY)


def test_starts_are_the_slots_within_the_active_hours():
    office = loop("office", cadence=every(240), active_hours=Window(8 * HOUR, 16 * HOUR))
    policy = situation(office).policy
    assert list(starts.starts(office, TODAY, MIDNIGHT, policy.tz)) == [at("08:00"), at("12:00")]
    assert list(starts.starts(HIGH, TODAY, MIDNIGHT, policy.tz)) == []


def test_a_clash_is_a_loops_first_start_in_the_minute_of_a_higher_one():
    quarterly = loop("quarterly", cadence=every(15, phase=5 * MINUTE))
    assert clashes(quarterly, loop("tenth", cadence=every(10))) == [
        ("quarterly", "tenth", at("00:20"))
    ]


def test_each_clash_names_the_highest_loop_of_that_minute():
    assert clashes(daily("a", "09:00"), daily("b", "09:00:59"), daily("c", "09:00")) == [
        ("a", "b", at("09:00")),
        ("a", "c", at("09:00")),
    ]


def test_a_clash_on_one_day_of_the_week_is_found():
    mondays = daily("mondays", "09:00", weekdays=[0])
    assert clashes(daily("a", "09:00"), mondays) == [("a", "mondays", at("2026-06-15 09:00"))]


@pytest.mark.parametrize(
    "other",
    [
        daily("other", "09:01"),
        daily("other", "09:00").but(level=Level.L1),
        daily("other", "09:00").but(enabled=False),
        loop("other"),
        loop("other", cadence=Cadence(30)),
    ],
)
def test_only_acting_loops_with_minutes_of_their_own_can_clash(other):
    assert clashes(daily("a", "09:00"), other) == []


def test_each_clashing_loop_gets_the_least_shift_that_is_free():
    loops = [daily("a", "09:00"), daily("b", "09:00"), daily("c", "09:00"), daily("d", "09:02")]
    assert staggered(*loops) == {"b": 1, "c": 3}


def test_a_daily_start_is_shifted_within_its_hour():
    assert staggered(daily("a", "23:58"), daily("b", "23:58"), daily("c", "23:58")) == {
        "b": 1,
        "c": -1,
    }


def test_a_frequent_loop_is_shifted_by_less_than_its_period():
    loops = [loop(name, cadence=every(2)) for name in ("a", "b", "c")]
    assert staggered(*loops) == {"b": 1}


def test_no_shift_helps_against_a_loop_that_starts_every_minute():
    assert clashes(loop("a", cadence=every(1)), daily("b", "09:00")) == [("a", "b", at("09:00"))]
    assert staggered(loop("a", cadence=every(1)), daily("b", "09:00")) == {}


def test_starts_and_active_hours_lie_in_the_configured_zone():
    mornings = daily("mornings", "09:00").but(active_hours=Window(8 * HOUR, 16 * HOUR))
    policy = situation(mornings, timezone="Asia/Tokyo").policy
    assert list(starts.starts(mornings, TODAY, MIDNIGHT, policy.tz)) == [at("00:00")]


def test_clashes_are_sought_only_in_the_given_days():
    policy = situation(daily("a", "09:00"), daily("mondays", "09:00", weekdays=[0])).policy
    assert list(starts.clashes(policy, TODAY, days=6)) == []


def test_a_shift_avoids_the_minutes_of_every_loop_that_stays():
    loops = [daily("a", "09:00"), daily("b", "09:00"), daily("c", "09:01"), daily("d", "09:02")]
    assert staggered(*loops) == {"b": 3}


def test_a_loop_that_finds_no_shift_takes_no_other_minute():
    evens = loop("evens", cadence=every(2))
    assert staggered(
        evens, daily("odd", "09:01"), evens.but(id="stuck"), daily("late", "10:00")
    ) == {"late": 1}


def test_a_daily_start_can_move_back_to_the_top_of_its_hour():
    later_minutes = Cadence(MINUTE, times=list(range(9 * HOUR + MINUTE, 10 * HOUR, MINUTE)))
    assert staggered(loop("a", cadence=later_minutes), daily("b", "09:02")) == {"b": -2}


def test_an_hourly_start_may_move_into_the_next_hour():
    hourly = Cadence(HOUR, times=list(range(59 * MINUTE, DAY, HOUR)))
    assert staggered(loop("a", cadence=hourly), loop("b", cadence=hourly)) == {"b": 1}
