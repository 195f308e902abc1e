"""Open the situation as it stands: the files, the ledger, and whatever has happened since."""

from __future__ import annotations

import os
from collections.abc import Callable

from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.names import NPM_LOCKS
from loopstate.repository import held_pauses, recovery
from loopstate.repository.checkout import checkout_id
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.outbox import Outbox
from loopstate.store.records import Records
from loopstate.store.witness import Witness
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.store.records import Store, Value


def look(repo: Repository, at: Callable[[Transaction], Value]) -> Value:
    """Work on the situation, and write nothing."""
    store = repo.choose_store().open()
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
        transaction = _with_known_pauses(repo, files_only(repo))
        transaction.ledger_error = error
    return at(transaction)


def files_only(repo: Repository) -> Transaction:
    """The situation without the ledger: what a commit's files say by themselves."""
    now = repo.clock()
    try:
        history = repo.log.history(now)
    except LoopstateError:
        history = History(now, now, now)
    return Transaction(repo.project, Records.empty(), history, now)


def pauses_only(repo: Repository) -> Transaction:
    """The pauses that this clone knows of. That needs neither the ledger nor the log."""
    now = repo.clock()
    empty = Transaction(repo.project, Records.empty(), History(now, now, now), now)
    return _with_known_pauses(repo, empty)


def _with_known_pauses(repo: Repository, transaction: Transaction) -> Transaction:
    # New pauses are read before the witness, because a write moves them there in the meantime.
    new_pauses = held_pauses.undelivered(repo)
    remembered = Witness(repo.site).ledger()
    transaction.ledger.pauses = remembered.pauses
    transaction.ledger.lifted_pauses = remembered.lifted_pauses
    held_pauses.bring_up_to_date(repo, transaction, new_pauses)
    return transaction


def begin(
    repo: Repository,
    store: Store,
    records: Records,
    witness: Witness,
    finishing: int | None = None,
    writing: bool = False,
) -> Transaction:
    now = repo.clock()
    transaction = Transaction(repo.project, records, repo.log.history(now), now)
    transaction.checkout = checkout_id(repo.site.root)
    transaction.tz = repo.log.zone_near(now)
    transaction.skew = store.skew
    transaction.own_repositories = repo.reader.own_repositories
    transaction.shared = store.shared
    # If every clone wrote the shared lines, each one's log would stand in the way of its pull.
    transaction.writes_log = not store.shared
    recovery.after_loss(repo, transaction, store.name, witness)
    held_pauses.bring_up_to_date(repo, transaction, held_pauses.undelivered(repo))
    if writing and transaction.involves_the_inbox:
        from loopstate.repository import inbox

        inbox.take_in(repo, transaction)
    _add_npm_claims(repo, transaction)
    for report in Outbox(repo.site.state_dir).reports():
        transaction.finish(report)
    recovery.after_deaths(repo, transaction, writing)
    transaction.settle(finishing)
    return transaction


def _add_npm_claims(repo: Repository, transaction: Transaction) -> None:
    for folder in dict.fromkeys((repo.site.root, repo.site.here)):
        if os.path.isdir(f"{folder}/{NPM_LOCKS}"):
            from loopstate.read.npm_files import read_locks

            transaction.npm_claims += read_locks(folder, repo.policy)
