"""What a live run may spend, and how others learn what it has."""

from __future__ import annotations

from loopstate.decide import budget, leases
from loopstate.decide.budget import Allowance, Price
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction


def of_run(repo: Repository, transaction: Transaction, loop: Loop, lease: Lease) -> Allowance:
    """Work out what a live run may spend. It is charged to the periods in which it began."""
    at_start = None
    if lease.started < transaction.history.day_start:
        history = repo.log.history(lease.started)
        records, tz = transaction.records, transaction.tz
        at_start = Transaction(repo.project, records, history, lease.started, tz)
    return budget.allowance(transaction, loop, lease, at_start)


def renew(
    repo: Repository, transaction: Transaction, lease: Lease, tokens: int, price: Price
) -> Lease:
    """Extend a live run's lease, and grow its reservation to what it has spent."""
    transaction.spares_checkout = True
    loop = transaction.policy.loops.get(lease.holder)
    allowed = of_run(repo, transaction, loop, lease) if loop else Allowance()
    usd = price() if tokens and allowed.usd is not None else None
    grown = budget.with_spend(lease, allowed, tokens, usd)
    return transaction.hold(leases.extended(grown, transaction.now))


def reserve(repo: Repository, loop: str, number: int, tokens: int, price: Price) -> None:
    """Do as `renew` does, in a write of its own."""
    from loopstate.repository import commit

    def change(transaction: Transaction) -> None:
        renew(repo, transaction, leases.require_valid(transaction, loop, number), tokens, price)

    commit.update(repo, change)
