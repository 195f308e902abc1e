"""What a history adds up: today, an hour, earlier days, and what only the ledger has."""

from datetime import UTC

import pytest

from loopstate.model.clock import DAY, HOUR
from loopstate.model.history import History
from loopstate.model.runs import Run
from loopstate.model.spend import Spend, day_key
from loopstate.model.terms import Outcome

TODAY = 10 * DAY


def history_of(*runs, **more):
    history = History(TODAY, TODAY + DAY, TODAY - DAY, **more)
    for run in runs:
        history.add(run)
    return history


def gated(number, tokens, at=None, loop="a", **more):
    at = TODAY + number * HOUR if at is None else at
    return Run(loop, at, tokens=tokens, id=f"run-{number}", lease=number, **more)


def test_a_day_has_its_first_second_and_not_the_next_days():
    times = {1: TODAY - 1, 20: TODAY, 300: TODAY + DAY - 1, 4000: TODAY + DAY}
    history = history_of(*(gated(tokens, tokens, at) for tokens, at in times.items()))
    assert (history.tokens_today(), history.runs_today("a"), history.top_lease) == (320, 2, 4000)


def test_an_hour_has_the_runs_that_began_in_it():
    history = history_of(gated(1, 1), gated(2, 20), gated(3, 300, loop="b"))
    assert history.spend(TODAY + 2 * HOUR) == Spend(320, runs=2)
    assert history.spend(TODAY + 2 * HOUR, "a") == Spend(20, runs=1)


def test_a_run_that_the_provider_turned_away_counts_only_if_it_spent():
    turned_away = [gated(n, tokens, kind=Outcome.RATE_LIMITED) for n, tokens in ((1, 0), (2, 5))]
    assert history_of(*turned_away).spend(TODAY) == Spend(5, runs=1)


def test_a_run_that_has_left_the_newest_is_not_counted_again():
    runs = [gated(number, 10) for number in range(1, 5)]
    history = history_of(*runs, runs[0], keep=2)
    assert history.tokens_today() == 40 and history.recent["a"] == runs[2:]


@pytest.mark.parametrize("in_log", [0, 1, 2, 3])
def test_todays_totals_add_only_what_the_log_lacks(in_log):
    runs = [gated(1, 1), gated(2, 20), gated(3, 300)]
    history = history_of(*runs[:in_log], Run("a", TODAY + 9 * HOUR, tokens=4000, stamp="its"))
    history.allow_for({day_key(TODAY): {"a": Spend(21, runs=2)}}, runs[2:], UTC)
    assert history.spend(TODAY, "a") == history.spend(TODAY) == Spend(4321, runs=4)


@pytest.mark.parametrize("in_log", [0, 20, 320])
def test_an_earlier_days_totals_add_only_what_the_log_lacks(in_log):
    first = TODAY - 2 * DAY
    history = history_of(gated(9, 50_000), counts_since=first)
    history.earlier[day_key(first)] = {"a": Spend(4000 + in_log), "b": Spend(1)}
    history.earlier_gated[day_key(first)] = {"a": Spend(in_log)}
    totals = {day_key(first): {"a": Spend(20)}, day_key(first - DAY): {"a": Spend(7)}}
    history.allow_for(totals, [gated(1, 300, first + HOUR), gated(9, 50_000)], UTC)
    assert (history.spend(first, "a").tokens, history.spend(first).tokens) == (54_320, 54_321)
    assert history.spend(first + DAY).tokens == 50_000 and history.spenders == {"a", "b"}


def test_on_a_later_day_todays_spend_is_an_earlier_days():
    later = history_of(gated(1, 20)).on_a_later_day(TODAY + DAY, TODAY + 2 * DAY)
    assert (later.tokens_today(), later.spend(TODAY).tokens) == (0, 20)
    assert len(later.recent["a"]) == 1


def test_only_an_agents_entry_is_ignored_for_being_dated_in_the_future():
    ours, its = gated(2, 1), Run("a", TODAY + 3 * HOUR, stamp="its")
    history = history_of(ours, its)
    assert history.served("a", TODAY + HOUR) == [ours]
    assert history.served("a", its.at) == [ours, its]


def test_a_late_result_replaces_a_run_that_has_left_the_newest():
    runs = [gated(number, 10) for number in range(1, 5)]
    late = runs[0].but(id="late", replaces=runs[0].id, tokens=500)
    assert history_of(*runs, late, keep=2).spend(TODAY) == Spend(530, runs=4)


def test_two_entries_of_an_agent_with_one_run_id_are_two_runs():
    entries = [Run("a", TODAY, tokens=10, stamp="same", line=line) for line in (1, 2)]
    assert history_of(*entries).spend(TODAY) == Spend(20, runs=2)


def test_only_a_recent_run_is_an_attempt_at_its_target():
    old, recent = (gated(n, 1, TODAY - DAY + n - 2, targets=["#1"]) for n in (1, 2))
    assert [each.end for each in history_of(old, recent).attempts_at({"#1"})] == [recent.end]


def test_an_agents_entry_that_our_line_takes_over_is_not_charged_too():
    its = Run("a", TODAY + HOUR + 5, tokens=70, stamp="its")
    assert history_of(its, gated(1, None, duration=10)).spend(TODAY) == Spend(70, runs=1)
