"""Which runs the ledger keeps one by one, beyond each loop's twelve newest."""

import pytest
from harness import entry, epoch

from loopstate.decide.situation import LogEntry
from loopstate.model.clock import DAY, HOUR
from loopstate.model.runs import Run
from loopstate.model.terms import Outcome
from loopstate.repository import commit, views
from loopstate.store.records import RUNS

NOW = epoch("14:02")


def run(number, at, kind=Outcome.NO_OP, **more):
    return Run("ci-sweeper", at, kind, kind, 10, id=f"{number:016}", lease=number, **more)


def write(repo, *runs):
    def change(transaction):
        for each in runs:
            transaction.log(LogEntry(each))

    commit.update(repo.open(), change)


@pytest.mark.parametrize(
    ("age", "fields", "is_kept"),
    [
        (2 * HOUR, {}, False),
        (2 * HOUR, {"unlogged": True, "agent_entry_id": "its"}, True),
        (DAY, {"unlogged": True, "agent_entry_id": "its"}, False),
        (6 * DAY, {"kind": Outcome.UNREPORTED}, True),  # its result may still come
        (8 * DAY, {"kind": Outcome.UNREPORTED}, False),
        (23 * HOUR, {"kind": Outcome.FAILED, "targets": ["#1"]}, True),  # for the breaker
        (25 * HOUR, {"kind": Outcome.FAILED, "targets": ["#1"]}, False),
        (2 * HOUR, {"targets": ["#1"], "changed": ["#1"]}, True),  # for the cooldown
        (2 * HOUR, {"targets": ["#1"]}, False),
    ],
)
def test_an_older_run_is_kept_while_a_rule_needs_it(repo, age, fields, is_kept):
    newer = [run(number, NOW - 100 + number) for number in range(2, 14)]
    write(repo, run(1, NOW - age, **fields), *newer)
    kept = views.look(repo.open(), lambda transaction: transaction.records.get(RUNS))
    assert [each.lease for each in kept] == list(range(1 if is_kept else 2, 14))


def test_the_ledger_counts_every_line_that_it_is_given(repo):
    write(repo, run(1, NOW - 3), run(2, NOW - 2))
    write(repo, run(3, NOW - 1))
    assert views.current(repo.open()).ledger.line_count == 3


def test_a_run_that_only_the_log_has_is_not_taken_into_the_ledger(repo):
    """One that the totals already hold would be added to them again."""
    repo.log(entry("09:00", id="1" * 16, lease=1, reason="ok", agent_run_id="its"))
    write(repo, run(2, NOW - 1))
    kept = views.look(repo.open(), lambda transaction: transaction.records.get(RUNS))
    assert [each.lease for each in kept] == [2]


def test_only_a_shared_ledger_that_is_empty_is_told_as_missing(server):
    clone = server.clone("one")
    clone.log(entry("09:00", id="1" * 16, lease=1, reason="ok"))
    assert "there was no ledger" in clone("sync").stderr
    assert clone("sync").stderr == ""
