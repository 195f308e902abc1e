import pytest
from decide.situations import answer, at, lease, loop, request, run, situation

from loopstate.decide import budget, table
from loopstate.model import clock
from loopstate.model.caps import CAP_KEYS, Period, Unit
from loopstate.model.spend import Spend

CAPPED = loop("capped", daily_tokens=100, max_runs_per_day=2)
OTHER = loop("other", daily_tokens=50)


def overruns(day, **settings):
    found = budget.overruns(situation(CAPPED, OTHER, **settings), Period.DAY, day)
    return [(each.cap.loop, each.cap.unit, each.cap.limit, each.used) for each in found]


def test_the_aggregate_is_the_sum_of_the_caps_only_if_every_loop_has_one():
    assert situation(CAPPED, OTHER).shared_caps[0].limit == 150
    assert situation(CAPPED, loop("free")).shared_caps == []


def test_a_day_that_just_meets_its_caps_has_no_overrun():
    assert overruns({"capped": Spend(100, 2), "other": Spend(50, 9)}, daily_tokens=150) == []


def test_each_passed_cap_is_named_once():
    assert overruns({"capped": Spend(101, 3), "other": Spend(51, 1)}) == [
        ("capped", "runs", 2, 3),
        ("capped", "tokens", 100, 101),
        ("other", "tokens", 50, 51),
    ]


def test_loops_within_their_own_caps_can_pass_a_stated_aggregate():
    day = {"capped": Spend(90, 1), "other": Spend(31, 1)}
    assert overruns(day, daily_tokens=120) == [(None, "tokens", 120, 121)]


def test_spend_under_an_unknown_name_counts_toward_the_aggregate():
    day = {"capped": Spend(100, 1), "stranger": Spend(51, 1)}
    assert overruns(day) == [(None, "tokens", 150, 151)]


@pytest.mark.parametrize(
    ("period", "zone", "now", "start", "end"),
    [
        ("hour", "Asia/Kolkata", "14:02", "13:30", "14:30"),
        ("hour", "Europe/Berlin", "2026-10-25 01:30", "2026-10-25 01:00", "2026-10-25 02:00"),
        ("day", "Europe/Berlin", "2026-10-25 12:00", "2026-10-24 22:00", "2026-10-25 23:00"),
        ("week", "UTC", "2026-06-14 23:59", "2026-06-08 00:00", "2026-06-15 00:00"),
        ("week", "Asia/Tokyo", "2026-06-14 23:59", "2026-06-14 15:00", "2026-06-21 15:00"),
        ("month", "UTC", "2026-12-31 10:00", "2026-12-01 00:00", "2027-01-01 00:00"),
        ("month", "UTC", "2028-02-01 00:00", "2028-02-01 00:00", "2028-03-01 00:00"),
    ],
)
def test_periods_follow_the_zones_calendar(period, zone, now, start, end):
    assert Period(period).bounds(at(now), clock.zone(zone)) == (at(start), at(end))


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("key", [key for key in CAP_KEYS if "per_run" not in key])
def test_every_cap_refuses_limits_and_bounds_alike(key, is_shared):
    unit, period = CAP_KEYS[key]
    limit = {Unit.RUNS: 5, Unit.TOKENS: 5000, Unit.USD: 10}[unit]
    asker = loop("asker", **({} if is_shared else {key: limit}))

    def after(count):
        runs = [run("asker", f"14:0{n}", tokens=1000, cost=2, lease=n) for n in range(count)]
        shared = {key: limit} if is_shared else {}
        return situation(loop("top"), asker, now="14:30", runs=runs, **shared)

    assert not budget.why_report_only(after(3), asker)
    assert bool(budget.why_report_only(after(4), asker)) == (unit != Unit.RUNS)
    assert answer(table.decide(after(4), asker, request(asker))) == "run"
    allowed = budget.allowance(after(4), asker)
    assert (allowed.tokens, allowed.usd) == {
        "runs": (None, None),
        "tokens": (1000, None),
        "usd": (None, 2),
    }[unit]
    too_much = budget.over_budget(after(4), asker, request(asker, tokens=1001))
    assert bool(too_much) == (unit != Unit.RUNS)
    refusal = table.decide(after(5), asker, request(asker))
    assert answer(refusal) == "skip budget"
    assert refusal.retry_at == period.bounds(at("14:30"), clock.zone("UTC"))[1]


def test_a_cap_for_an_hour_counts_only_that_hour():
    asker = loop("asker", max_runs_per_hour=1)
    runs = [run("asker", "13:59"), run("other", "14:01")]
    assert not budget.over_budget(situation(asker, runs=runs), asker, request(asker))


def test_a_shared_cap_on_runs_counts_those_under_way():
    now = situation(OTHER, leases=[lease("capped")], max_runs_per_hour=1)
    assert answer(budget.over_budget(now, OTHER, request(OTHER))) == "skip budget"


def test_of_two_used_up_caps_the_longer_is_named():
    asker = loop("asker", daily_tokens=10, monthly_tokens=10)
    now = situation(asker, runs=[run("asker", "09:00", tokens=10)])
    refusal = budget.over_budget(now, asker, request(asker))
    assert refusal.retry_at == at("2026-07-01 00:00") and "10 tokens a month" in refusal.message


def test_a_live_runs_dollars_count_although_its_tokens_are_few():
    live = budget.with_spend(lease("capped"), budget.Allowance(usd=20), tokens=100, usd=15)
    now = situation(OTHER, leases=[live], daily_usd=15)
    assert answer(budget.over_budget(now, OTHER, request(OTHER))) == "skip budget"


def test_a_guessed_price_refuses_no_first_run():
    asker = loop("asker", daily_usd=1, max_usd_per_run=0.4)
    assert not budget.over_budget(situation(asker), asker, request(asker, tokens=500_000))
