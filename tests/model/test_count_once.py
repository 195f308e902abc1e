"""A run with several entries counts once, with the best of what each of them knows."""

import pytest
from harness import entry

from loopstate.model.clock import DAY
from loopstate.model.history import History
from loopstate.model.runs import Run
from loopstate.model.terms import Outcome, TokenSource


@pytest.mark.parametrize(
    ("ours", "its", "counted"),
    [
        ("success", "failed", "failed"),
        ("no-op", "failed", "no-op"),
        ("success", "no-op", "success"),
        ("failed", "success", "failed"),
    ],
)
@pytest.mark.without_notify
def test_only_an_admitted_failure_outranks_a_reported_success(repo, ours, its, counted):
    lease = repo.lease("ci-sweeper", now="14:00")
    repo.log(entry("14:01", outcome=its))
    repo("finish", "ci-sweeper", "--lease", lease, "--outcome", ours)
    assert repo.entries()[-1]["outcome"] == counted


def test_failures_that_an_agent_admits_after_finish_open_the_breaker(repo):
    for at in ("13:00", "13:20", "13:40"):
        repo.cycle("ci-sweeper", "--outcome", "success", now=at)
        repo.log(entry(f"{at}:30", outcome="failed", error="the tests fail"))
    assert repo.verdict("ci-sweeper") == "skip breaker"


def ours(at=1030, kind=Outcome.SUCCESS, tokens=500, **more):
    """Our line for a run of 100 seconds."""
    fields = {"id": "one", "lease": 1, "duration": 100} | more
    return Run("a", at, kind, kind, tokens, **fields)


def own(at, tokens=700, kind=Outcome.NO_OP):
    return Run("a", at, kind, kind, tokens, stamp=str(at))


def counted(*runs):
    history = History(0, DAY, 0)
    for run in runs:
        history.add(run)
    assert history.runs_today("a") == len(history.recent["a"])
    return history.runs_today("a"), history.tokens_today()


@pytest.mark.parametrize(("at", "runs"), [(1019, 2), (1020, 1), (1190, 1), (1191, 2)])
def test_an_entry_after_our_line_may_be_dated_a_little_outside_the_run(at, runs):
    assert counted(ours(), own(at))[0] == runs


@pytest.mark.parametrize(("at", "runs"), [(1030, 2), (1031, 1), (1130, 1), (1131, 2)])
def test_an_entry_before_our_line_must_be_dated_within_the_run(at, runs):
    assert counted(own(at), ours())[0] == runs


def test_a_line_that_names_its_agents_entry_takes_no_other():
    named = ours(agent_entry_id="900")
    assert counted(own(900), named) == counted(named, own(900)) == (1, 700)
    assert counted(own(1050), named) == counted(named, own(1050)) == (2, 1200)


def test_runs_that_overlap_are_still_two():
    assert counted(own(1030), own(1031)) == (2, 1400)
    assert counted(ours(), ours(1040, id="two", lease=2)) == (2, 1000)


@pytest.mark.parametrize(
    ("source", "its", "tokens"),
    [
        (TokenSource.ESTIMATE, 300, 300),
        (TokenSource.ESTIMATE, None, 500),
        (TokenSource.REPORTED, 300, 500),
        (TokenSource.REPORTED, 700, 700),
        (TokenSource.MEASURED, 700, 500),
    ],
)
def test_whose_figure_counts(source, its, tokens):
    assert counted(ours(token_source=source), own(1050, its)) == (1, tokens)


@pytest.mark.parametrize(
    ("first", "second", "tokens"),
    [
        (Outcome.UNREPORTED, {"kind": Outcome.SUPERSEDED}, 900),
        (Outcome.CANCELLED, {"kind": Outcome.SUPERSEDED}, 900),
        (Outcome.UNREPORTED, {"kind": Outcome.UNREPORTED}, 500),
        (Outcome.SUCCESS, {}, 500),
        (Outcome.SUCCESS, {"token_source": TokenSource.MEASURED}, 900),
        (Outcome.SUCCESS, {"token_source": TokenSource.PARTIAL}, 900),
        (Outcome.SUCCESS, {"agent_entry_id": "1050"}, 900),
    ],
)
def test_a_second_line_counts_only_if_it_knows_more(first, second, tokens):
    late = ours(tokens=900, id="late", replaces="one", **second)
    assert counted(ours(kind=first), late) == (1, tokens)
