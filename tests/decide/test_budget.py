import pytest
from decide.situations import HIGH, LOW, MIDNIGHT, answer, at, lease, loop, request, run, situation

from loopstate.decide import budget
from loopstate.model.caps import Cap, Period, Unit
from loopstate.model.places import Place
from loopstate.model.terms import Level, Outcome, TokenSource

CAPPED = loop("capped", daily_tokens=1000)


def ask(now, asker, tokens=None):
    return budget.over_budget(now, asker, request(asker, tokens=tokens))


def reservation(now, asker, tokens=None):
    return budget.reservation(now, asker, request(asker, tokens=tokens))


def test_spend_is_todays_logged_tokens_plus_reservations():
    now = situation(
        runs=[
            run("high", "2026-06-08 23:59", tokens=5000, duration=600),
            run("high", "00:00", tokens=100),
            run("high", "01:00", Outcome.SKIPPED, tokens=7000),
            run("stranger", "02:00", tokens=20),
        ],
        leases=[lease("high", reserved=3), lease("low", reserved=4, number=2)],
    )
    assert budget.used(now, Cap("high", Unit.TOKENS, Period.DAY, 0, None)) == 103
    assert budget.used(now, Cap(None, Unit.TOKENS, Period.DAY, 0, None)) == 127


@pytest.mark.parametrize(
    ("spent", "asked", "expected"),
    [
        (999, None, "run"),
        (1000, None, "skip budget"),
        (1000, 0, "skip budget"),
        (600, 400, "run"),
        (600, 401, "skip budget"),
    ],
)
def test_a_reservation_must_fit_the_daily_cap(spent, asked, expected):
    runs = [run("capped", "09:00", tokens=spent), run("high", "09:00", tokens=5000)]
    assert answer(ask(situation(CAPPED, HIGH, runs=runs), CAPPED, asked)) == expected


@pytest.mark.parametrize(("asked", "expected"), [(400, "run"), (401, "skip budget")])
def test_a_reservation_must_fit_the_aggregate(asked, expected):
    now = situation(leases=[lease("low", reserved=600)], daily_tokens=1000)
    assert answer(ask(now, HIGH, asked)) == expected


@pytest.mark.parametrize(("asked", "expected"), [(None, "run"), (500, "run"), (501, "skip budget")])
def test_a_reservation_above_the_cap_for_one_run_is_refused(asked, expected):
    modest = loop("modest", max_tokens_per_run=500)
    assert answer(ask(situation(modest), modest, asked)) == expected


def test_a_new_day_does_not_help_a_reservation_that_no_run_may_have():
    modest = loop("modest", max_tokens_per_run=500)
    refusal = ask(situation(modest), modest, 501)
    assert refusal.retry_at is None
    assert "500 tokens" in refusal.message


@pytest.mark.parametrize(
    ("limit", "expected"), [(3, "run"), (2, "skip budget"), (0, "skip budget")]
)
def test_a_loop_stops_once_it_has_had_its_runs(limit, expected):
    counted = loop("counted", max_runs_per_day=limit)
    now = situation(counted, runs=[run("counted", "09:00"), run("counted", "10:00")])
    assert answer(ask(now, counted)) == expected


@pytest.mark.parametrize(("zone", "new_day"), [("UTC", MIDNIGHT), ("Asia/Tokyo", at("15:00"))])
def test_a_used_up_budget_comes_back_at_the_zones_midnight(zone, new_day):
    now = situation(CAPPED, runs=[run("capped", "09:00", tokens=1000)], timezone=zone)
    refusal = ask(now, CAPPED)
    assert refusal.retry_at == new_day
    assert "1k of 1k" in refusal.message


@pytest.mark.parametrize(
    ("asker", "only_reports"),
    [
        (loop("any", level=Level.L1), True),
        (loop("any", level=Level.L2), False),
        (loop("any"), False),
        (loop("daily-triage"), True),
        (loop("daily-triage", level=Level.L2), False),
    ],
)
def test_an_l1_loop_may_only_report(asker, only_reports):
    assert bool(budget.why_report_only(situation(asker), asker)) == only_reports


@pytest.mark.parametrize(("spent", "only_reports"), [(799, False), (800, True)])
def test_a_loop_may_only_report_from_80_percent_of_its_cap(spent, only_reports):
    runs = [run("capped", "09:00", tokens=spent), run("high", "09:00", tokens=5000)]
    now = situation(CAPPED, HIGH, runs=runs)
    assert bool(budget.why_report_only(now, CAPPED)) == only_reports


@pytest.mark.parametrize(
    ("asker", "spent", "only_reports"), [(LOW, 799, False), (LOW, 800, True), (HIGH, 999, False)]
)
def test_only_the_top_loop_acts_from_80_percent_of_the_aggregate(asker, spent, only_reports):
    now = situation(runs=[run("middle", "09:00", tokens=spent)], daily_tokens=1000)
    assert bool(budget.why_report_only(now, asker)) == only_reports


@pytest.mark.parametrize("tokens", [0, 70])
def test_a_stated_reservation_is_taken_as_it_is(tokens):
    now = situation(runs=[run("high", "09:00", tokens=500)])
    assert reservation(now, HIGH, tokens) == tokens


def test_the_usual_reservation_is_the_mean_of_real_figures():
    runs = [
        run("high", "08:00", tokens=0),
        run("high", "09:00", tokens=301, token_source=TokenSource.MEASURED),
        run("high", "10:00"),
        run("high", "11:00", tokens=9000, token_source=TokenSource.ESTIMATE),
        run("high", "23:00", tokens=9000),
    ]
    assert reservation(situation(runs=runs), HIGH) == 150


def test_the_usual_reservation_looks_back_twelve_runs():
    runs = [run("high", "00:00", tokens=9000), run("high", "01:00", tokens=1300)]
    runs += [run("high", f"{hour:02}:00", tokens=100) for hour in range(2, 13)]
    assert reservation(situation(runs=runs), HIGH) == 200


@pytest.mark.parametrize(("name", "expected"), [("ci-sweeper", 5000), ("custom", 0)])
def test_with_no_figures_a_standard_pattern_reserves_its_no_op_cost(name, expected):
    assert reservation(situation(loop(name)), loop(name)) == expected


@pytest.mark.parametrize(
    ("own_caps", "aggregate", "expected"),
    [
        ({"daily_tokens": 1000}, None, 400),
        ({"daily_tokens": 1000}, 900, 200),
        ({"daily_tokens": 500}, None, 0),
        ({"max_tokens_per_run": 50}, None, 50),
    ],
)
def test_the_usual_reservation_is_cut_to_what_is_left(own_caps, aggregate, expected):
    asker = loop("asker", **own_caps)
    runs = [run("asker", "09:00", tokens=600), run("high", "09:00", tokens=100)]
    now = situation(asker, HIGH, runs=runs, daily_tokens=aggregate)
    assert reservation(now, asker) == expected


def test_a_refusal_points_to_the_line_that_sets_the_limit():
    places = {"max_tokens_per_run": Place("loop-budget.md", 8), "level": Place("LOOP.md", 5)}
    modest = loop("modest", max_tokens_per_run=500, level=Level.L1).but(places=places)
    assert "loop-budget.md:8" in ask(situation(modest), modest, 501).message
    assert "LOOP.md:5" in budget.why_report_only(situation(modest), modest)
