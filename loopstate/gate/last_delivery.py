"""A CI runner's outbox goes when its job ends, so a runner waits for the remote to come back."""

from __future__ import annotations

import shlex

from loopstate.decide import leases
from loopstate.decide.situation import LogEntry
from loopstate.model.ledger import Lease
from loopstate.model.runs import Report
from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.ledger_ref import git_timeout
from loopstate.store.records import Unreachable
from loopstate.system.polling import tries

_PATIENCE = 20  # times the wait for one answer, which makes five minutes


def deliver(
    repo: Repository, report: Report, error: Unreachable
) -> tuple[LogEntry | Lease | None, str]:
    """What became of a report that is in the outbox, and why its lease has ended."""

    def fate(transaction: Transaction) -> tuple[LogEntry | Lease | None, str]:
        why_ended = leases.why_ended(transaction, report.loop, report.lease)
        run = transaction.ended_run(report.loop, report.lease)
        if run:
            return LogEntry(run), why_ended
        return transaction.ledger.run_of(report.loop, report.lease), why_ended

    for _ in tries(_PATIENCE * git_timeout(), pause=git_timeout()):
        try:
            return commit.update(repo, fate)
        except Unreachable as latest:
            error = latest
    raise Unreachable(
        f"{error}\nA later `loopstate sync` in this job sends the result. If there is none, "
        f"run this in any clone: {_command(report)}"
    )


def _command(report: Report) -> str:
    result = report.result
    words = ["loopstate", "finish", report.loop, f"--lease={report.lease}"]
    options = {"outcome": result.outcome, "tokens": result.tokens, "cost-usd": result.cost}
    words += [f"--{name}={value}" for name, value in options.items() if value is not None]
    return shlex.join(words)
