"""What a live run may spend, and how others learn what it has."""

from __future__ import annotations

from loopstate.decide import budget, leases
from loopstate.decide.budget import Allowance
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction


def of_run(repo: Repository, transaction: Transaction, loop: Loop, lease: Lease) -> Allowance:
    """A run is charged to the day on which it began, so midnight gives it no more."""
    if lease.started < transaction.history.day_start:
        history = repo.log.history(lease.started)
        transaction = Transaction(repo.project, transaction.records, history, lease.started)
    return budget.allowance(transaction, loop, lease)


def reserve(repo: Repository, loop: str, number: int, spent: int) -> None:
    """Renew a lease. Its reservation grows with its spend."""
    from loopstate.repository import commit

    def renew(transaction: Transaction) -> None:
        transaction.spares_checkout = True
        lease = leases.extended(leases.require_valid(transaction, loop, number), transaction.now)
        transaction.hold(lease.but(reserved=max(lease.reserved, spent)))

    commit.update(repo, renew)
