import pytest
from decide.situations import loop, situation

from loopstate.decide import caps
from loopstate.decide.caps import Cap, Unit
from loopstate.model.history import Spend
from loopstate.model.places import Place

CAPPED = loop("capped", daily_tokens=100, max_runs_per_day=2)
OTHER = loop("other", daily_tokens=50)


def overruns(day, **settings):
    found = caps.overruns(situation(CAPPED, OTHER, **settings).policy, day)
    return [(each.cap.loop, each.cap.unit, each.cap.limit, each.used) for each in found]


@pytest.mark.parametrize(
    ("used", "used_up", "passed"), [(99, False, False), (100, True, False), (101, True, True)]
)
def test_a_cap_is_used_up_at_its_limit_and_passed_beyond_it(used, used_up, passed):
    cap = Cap("capped", Unit.TOKENS, 100, None)
    assert cap.is_used_up(used) == used_up
    assert cap.is_passed(used) == passed


def test_each_cap_knows_the_line_that_sets_it():
    tokens, runs, total = Place("a.md", 1), Place("a.md", 2), Place("a.md", 3)
    capped = CAPPED.but(places={"daily_tokens": tokens, "max_runs_per_day": runs})
    now = situation(capped, daily_tokens=500, places={"daily_tokens": total})
    assert caps.run_cap(capped) == Cap("capped", Unit.RUNS, 2, runs)
    assert caps.token_caps(now, capped) == [
        Cap("capped", Unit.TOKENS, 100, tokens),
        Cap(None, Unit.TOKENS, 500, total),
    ]


def test_the_aggregate_is_the_sum_of_the_caps_only_if_every_loop_has_one():
    assert caps.aggregate_cap(situation(CAPPED, OTHER).policy).limit == 150
    assert caps.aggregate_cap(situation(CAPPED, loop("free")).policy) is None


def test_a_day_that_just_meets_its_caps_has_no_overrun():
    assert overruns({"capped": Spend(100, 2), "other": Spend(50, 9)}, daily_tokens=150) == []


def test_each_passed_cap_is_named_once():
    assert overruns({"capped": Spend(101, 3), "other": Spend(51, 1)}) == [
        ("capped", "tokens", 100, 101),
        ("capped", "runs", 2, 3),
        ("other", "tokens", 50, 51),
    ]


def test_loops_within_their_own_caps_can_pass_a_stated_aggregate():
    day = {"capped": Spend(90, 1), "other": Spend(31, 1)}
    assert overruns(day, daily_tokens=120) == [(None, "tokens", 120, 121)]


def test_spend_under_an_unknown_name_counts_toward_the_aggregate():
    day = {"capped": Spend(100, 1), "stranger": Spend(51, 1)}
    assert overruns(day) == [(None, "tokens", 150, 151)]
