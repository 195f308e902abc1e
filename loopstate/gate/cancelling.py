"""Revoke a loop's lease. Its claims are free once its processes are gone."""

from __future__ import annotations

import os
from functools import partial

from loopstate.decide import endings
from loopstate.model.ledger import Lease
from loopstate.model.names import descendant_mark
from loopstate.model.record import Record
from loopstate.model.terms import Driver, Reason
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.file_locks import sign_of_life
from loopstate.system.polling import tries

# Seconds in which a supervisor notices, and stops its command: here, and on another machine.
_PATIENCE, _PATIENCE_SHARED = 8, 20


class Cancelled(Record):
    loop: str
    lease: int | None  # None if the loop was not running
    cancelled: bool
    freed: bool = True  # False while its processes may still live on another machine


def cancel(repo: Repository, name: str, force: bool = False) -> Cancelled:
    """Revoke a loop's lease, and free its claims once its run has ended.

    With `force`, free the claims although nobody has seen the run's processes end.
    """
    repo.require_files()
    loop = repo.policy.loop(name).id
    lease = commit.update(repo, partial(_revoke, loop))
    if not lease:
        return Cancelled(name, None, cancelled=False)
    runs_here = os.path.exists(sign_of_life(repo.site.state_dir, lease.id).path)
    freed = lease.driver != Driver.RUN
    if not freed and (runs_here or not force):
        freed = _await_end(repo, lease)
    if not freed and (force or (runs_here and _kill(lease))):
        commit.update(repo.fresh(), partial(_end, lease.holder, lease.number))
        freed = True
    return Cancelled(name, lease.number, cancelled=True, freed=freed)


def _revoke(loop: str, transaction: Transaction) -> Lease | None:
    lease = transaction.ledger.run_of(loop)
    if not lease:
        return None
    transaction.hold(lease.but(cancelled=True))
    if lease.driver != Driver.RUN:  # loopstate did not start it, and cannot stop it
        _end(loop, lease.number, transaction)
    return lease


def _end(loop: str, number: int, transaction: Transaction) -> None:
    lease = transaction.ledger.run_of(loop, number)
    if lease:
        transaction.end(lease, endings.result_unasked(lease, Reason.CANCELLED))


def _await_end(repo: Repository, lease: Lease) -> bool:
    patience, pause = (_PATIENCE_SHARED, 1.0) if repo.shares_ledger else (_PATIENCE, 0.05)
    for _ in tries(patience, pause):
        if not views.current(repo).ledger.run_of(lease.holder, lease.number):
            return True
    return False


def _kill(lease: Lease) -> bool:
    """Kill the processes of a run whose supervisor is suspended or stuck."""
    from loopstate.system import processes

    return processes.kill_marked(descendant_mark(lease.id))
