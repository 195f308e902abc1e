"""Open the situation as it stands: the files, the ledger, and whatever has happened since."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from functools import cache, partial

from loopstate.machine import settings
from loopstate.model.clock import iso
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.inbox import ItemKind
from loopstate.model.ledger import Lease
from loopstate.model.machine import Quota, Share
from loopstate.model.names import NPM_LOCKS, descendant_mark
from loopstate.model.terms import Driver, Reason
from loopstate.repository import checkout, held_pauses
from loopstate.repository.checkout import checkout_id
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.outbox import Outbox
from loopstate.store.records import Records
from loopstate.store.witness import Witness
from loopstate.system.file_locks import sign_of_life
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.store.records import Store, Value

_TIME_TO_RENEW = 10  # seconds


def look(repo: Repository, at: Callable[[Transaction], Value]) -> Value:
    """Work on the situation, and write nothing."""
    store = repo.choose_store().open()
    witness = Witness(repo.site)
    return store.read(lambda records: at(begin(repo, store, records, witness)))


def current(repo: Repository) -> Transaction:
    """Open the situation, for a caller that needs no further records."""
    return look(repo, lambda transaction: transaction)


def look_anyway(repo: Repository, at: Callable[[Transaction], Value]) -> Value:
    """Work on the situation for a report, and write nothing.

    A ledger or log that will not open is noted, and left out.
    """
    try:
        return look(repo, at)
    except LoopstateError as error:
        repo.warnings.append(str(error))
        transaction = _with_known_pauses(repo, files_only(repo))
        transaction.ledger_error = error
    return at(transaction)


def files_only(repo: Repository) -> Transaction:
    """Open the situation without the ledger: what a commit's files say by themselves."""
    now = repo.clock()
    try:
        history = repo.log.history(now)
    except LoopstateError:
        history = History(now, now, now)
    return Transaction(repo.project, Records.empty(), history, now, repo.log.zone_near(now))


def pauses_only(repo: Repository) -> Transaction:
    """Open a situation with only the pauses that this clone knows of.

    That needs neither the ledger nor the log.
    """
    now = repo.clock()
    empty = Transaction(
        repo.project, Records.empty(), History(now, now, now), now, repo.log.zone_near(now)
    )
    return _with_known_pauses(repo, empty)


def _with_known_pauses(repo: Repository, transaction: Transaction) -> Transaction:
    # New pauses are read before the witness, because a write moves them there in the meantime.
    new_pauses = held_pauses.undelivered(repo)
    transaction.machine = settings.machine_of(repo.site, transaction.now)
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
    transaction = Transaction(
        repo.project, records, repo.log.history(now), now, repo.log.zone_near(now)
    )
    transaction.checkout = checkout_id(repo.site.root)
    transaction.skew = store.skew
    transaction.own_repositories = repo.reader.own_repositories
    transaction.shared = store.shared
    transaction.is_on_main = checkout.is_on_main(repo)
    _add_the_machine(repo, transaction)
    _recover_from_loss(repo, transaction, store.name, witness)
    held_pauses.bring_up_to_date(repo, transaction, held_pauses.undelivered(repo))
    if writing and transaction.involves_the_inbox:
        from loopstate.inbox import state_files

        state_files.take_in(repo, transaction)
    _add_npm_claims(repo, transaction)
    for report in Outbox(repo.site.state_dir).reports():
        transaction.finish(report)
    _recover_from_deaths(repo, transaction, writing)
    transaction.settle(finishing)
    if transaction.ledger.proposals:
        from loopstate.repository import proposal_fates

        proposal_fates.follow(repo, transaction)
    return transaction


def _add_the_machine(repo: Repository, transaction: Transaction) -> None:
    transaction.read_quotas = cache(partial(_quotas, repo, transaction.now))
    transaction.machine = settings.machine_of(repo.site, transaction.now)
    if transaction.machine.listed_as:
        transaction.read_elsewhere = partial(_elsewhere, repo, transaction)


def _quotas(repo: Repository, now: float, agent: str) -> list[Quota]:
    from loopstate.machine import quota

    return quota.of_agent(repo.site.state_dir, now, agent)


def _elsewhere(repo: Repository, transaction: Transaction) -> Share:
    from loopstate.repository import shares

    return shares.elsewhere(repo, transaction, look)


def _add_npm_claims(repo: Repository, transaction: Transaction) -> None:
    for folder in dict.fromkeys((repo.site.root, repo.site.here)):
        if os.path.isdir(f"{folder}/{NPM_LOCKS}"):
            from loopstate.read.npm_files import read_locks

            transaction.npm_claims += read_locks(folder, repo.policy)


def _recover_from_loss(
    repo: Repository, transaction: Transaction, store_name: str, witness: Witness
) -> None:
    """Tell of a ledger that was lost or set back, and restore what this clone knows of it.

    A clone never goes on with another ledger, or an empty one, in silence.
    """
    if witness.is_ahead_of(store_name, transaction.ledger):
        _restore(transaction, witness)
        text = (
            "the ledger was deleted, replaced or set back. This clone's leases, locks and pauses "
            "are restored, but `once` keys and artifacts may be lost, so an operation may run again"
        )
    elif transaction.shared and not transaction.records.names() and transaction.history.top_lease:
        text = (
            f"the log shows gated runs, but there was no ledger at {store_name}, so a new one "
            "starts. If one was deleted, its leases, pauses and `once` keys are not in the new one"
        )
    else:
        return
    repo.warn(text)
    step = "Find out what removed it, then close this item."
    at = iso(transaction.now)
    transaction.tell(ItemKind.LEDGER, at, f"At {at} {text}.", step)


def _restore(transaction: Transaction, witness: Witness) -> None:
    from loopstate.store.moving import joined

    history = transaction.history
    ended = {run.key for runs in history.recent.values() for run in runs}
    transaction.ledger = joined(transaction.ledger, witness.ledger(), ended)
    transaction.ledger.line_count += 1  # so that no bookmark of the log counts any more


def _recover_from_deaths(repo: Repository, transaction: Transaction, writing: bool) -> None:
    """Drop the waits of dead processes, and end the runs whose supervisor is dead.

    A run that was asleep with its machine keeps its lease, for its supervisor to renew.
    """
    for wait in list(transaction.ledger.waits):
        sign = sign_of_life(repo.site.state_dir, wait.token)
        if wait.token and sign.abandoned():
            transaction.leave_line(wait.holder)
            transaction.dead_signs.append(sign)
    for lease in transaction.ledger.runs:
        sign = sign_of_life(repo.site.state_dir, lease.id)
        if sign.abandoned() and _is_over(lease, sign.keepers_note(), writing):
            from loopstate.decide import endings

            stop = min(transaction.now, lease.expires or transaction.now)
            transaction.end(lease, endings.result_unasked(lease, Reason.KILLED), stop)
            transaction.dead_signs.append(sign)
        elif not lease.live(transaction.now) and not sign.abandoned():
            _, deadline, is_running = sign.keepers_note()
            if is_running and deadline < time.time():  # awake, its keeper would have ended it
                transaction.hold(lease.but(expires=transaction.now + _TIME_TO_RENEW))


def _is_over(lease: Lease, keepers_note: tuple[int, float, bool], may_kill: bool) -> bool:
    """Say whether a run may be ended, now that the holder of its sign of life is dead.

    The keeper ends a run's processes before it lets go of the sign, unless it is killed too.
    """
    if lease.driver != Driver.RUN:
        return not lease.things  # nobody can tell whether its processes still work on a claim
    from loopstate.system import processes

    mark = descendant_mark(lease.id)
    session, deadline, _ = keepers_note
    sessions = processes.left_by(session, deadline) if session else set()
    if may_kill:
        return processes.kill_marked(mark, sessions)
    return not processes.marked(mark, sessions)
