"""Open the situation as it stands: the files, the ledger, and whatever has run out since."""

from __future__ import annotations

import os
from collections.abc import Callable

from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.names import NPM_LOCKS
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.choice import open_store
from loopstate.store.moving import joined
from loopstate.store.outbox import Outbox
from loopstate.store.records import Records, pending_lines
from loopstate.store.witness import Witness
from loopstate.system.file_locks import sign_of_life
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.store.records import Store, Value


def look(repo: Repository, at: Callable[[Transaction], Value]) -> Value:
    """Work on the situation, and write nothing."""
    store = open_store(repo.site, repo.policy)
    witness = Witness(repo.site)
    return store.read(lambda records: at(begin(repo, store, records, witness)))


def current(repo: Repository) -> Transaction:
    """The situation, for a caller that needs no further records."""
    return look(repo, lambda transaction: transaction)


def look_anyway(repo: Repository, at: Callable[[Transaction], Value]) -> Value:
    """Like `look`, for reports: a ledger or log that will not open is noted, and left out."""
    try:
        return look(repo, at)
    except LoopstateError as error:
        repo.warnings.append(str(error))
    return at(files_only(repo))


def files_only(repo: Repository) -> Transaction:
    """The situation without the ledger: what a commit's files say by themselves."""
    now = repo.clock()
    try:
        history = repo.log.history(now)
    except LoopstateError:
        history = History(now, now, now)
    return Transaction(repo.project, Records.empty(), history, now)


def begin(
    repo: Repository, store: Store, records: Records, witness: Witness, finishing: int | None = None
) -> Transaction:
    now = repo.clock()
    transaction = Transaction(repo.project, records, repo.log.history(now), now)
    transaction.skew = store.skew
    transaction.shared = store.shared
    if not store.shared:
        transaction.backlog = pending_lines(records)
    if witness.is_ahead_of(store.name, transaction.ledger):
        transaction.ledger = joined(transaction.ledger, witness.ledger(), set())
    _add_npm_claims(repo, transaction)
    _drop_dead_waiters(repo, transaction)
    for report in Outbox(repo.site.state_dir).reports():
        transaction.finish(report)
    transaction.settle(finishing)
    return transaction


def _add_npm_claims(repo: Repository, transaction: Transaction) -> None:
    for folder in dict.fromkeys((repo.site.root, repo.site.here)):
        if os.path.isdir(f"{folder}/{NPM_LOCKS}"):
            from loopstate.read.npm_files import read_locks

            transaction.npm_claims += read_locks(folder, repo.policy)


def _drop_dead_waiters(repo: Repository, transaction: Transaction) -> None:
    for wait in list(transaction.ledger.waits):
        sign = sign_of_life(repo.site.state_dir, wait.token)
        if wait.token and sign.abandoned():
            transaction.leave_line(wait.holder)
            transaction.dead_waiter_files.append(sign)
