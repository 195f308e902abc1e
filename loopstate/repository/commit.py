"""One write: commit a transaction, and then bring the files into line with it."""

from __future__ import annotations

from collections.abc import Callable

from loopstate.inbox import notifier
from loopstate.model.errors import LoopstateError
from loopstate.read import main_branch
from loopstate.repository import held_pauses, log_keeper, views
from loopstate.repository.files import Repository
from loopstate.repository.log_keeper import Mending
from loopstate.repository.transaction import Transaction
from loopstate.store import claims_file
from loopstate.store.new_pauses import NewPauses
from loopstate.store.npm_locks import NpmLocks
from loopstate.store.outbox import Outbox
from loopstate.store.records import LEDGER, Records
from loopstate.store.witness import Witness
from loopstate.system.file_locks import Flock
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.machine.ledger import SharedRow
    from loopstate.store.records import Value

    _Row = SharedRow | None


def write_lock(repo: Repository) -> Flock:
    """Return the lock for writing the ledger, the log or a state file on this machine."""
    return Flock(repo.site.state_dir, "lock")


def update(
    repo: Repository,
    change: Callable[[Transaction], Value],
    finishing: int | None = None,
    may_grant: bool = False,
) -> Value:
    """Apply a change to the ledger, and then bring the files into line with it.

    `change` may be called again, if another machine wrote first. `finishing` is the lease whose
    `finish` this is. Only a change that says `may_grant` may start a run.
    """
    repo.leave_the_future()
    with write_lock(repo), NpmLocks(repo.site.root) as npm_locks:
        store = repo.choose_store().open()
        witness = Witness(repo.site)

        def attempt(records: Records) -> tuple[Value, Transaction, Mending | None, _Row]:
            transaction = views.begin(repo, store, records, witness, finishing, writing=True)
            result, row = _apply(repo, transaction, change, may_grant)
            mending = log_keeper.plan(repo, transaction)
            transaction.carried_notes = transaction.notes_to_deliver()
            transaction.save()
            return result, transaction, mending, row

        result, transaction, mending, row = store.update(attempt)
        try:
            witness.save(store.name, transaction.ledger, transaction.records.text(LEDGER))
            _clear_what_was_delivered(repo, transaction)
            npm_locks.publish(transaction.ledger.leases, transaction.npm_owners_to_unlock)
            if repo.reader.paths:
                claims_file.write(repo.site, transaction.ledger.leases, transaction.now)
            if mending:
                log_keeper.catch_up(repo, transaction, mending)
        except (OSError, LoopstateError):
            store.update(transaction.withdraw_grants)
            raise
        if row:
            from loopstate.repository import shares

            shares.publish(repo, transaction.machine, row)
        _show_in_state_file(repo, transaction)
        notifier.after_write(repo, transaction)
        return result


def _apply(
    repo: Repository,
    transaction: Transaction,
    change: Callable[[Transaction], Value],
    may_grant: bool,
) -> tuple[Value, _Row]:
    """Make a change, and give a listed repository's share of the machine after it."""
    if not transaction.machine.listed_as:
        return change(transaction), None
    from loopstate.machine import ledger as machine_ledger
    from loopstate.repository import shares

    if not may_grant:
        return change(transaction), shares.own(repo, transaction)
    with machine_ledger.lock():
        transaction.machine.is_locked = True
        try:
            return change(transaction), shares.own(repo, transaction)
        finally:
            transaction.machine.is_locked = False


def _show_in_state_file(repo: Repository, transaction: Transaction) -> None:
    """Bring the state files' notes, pauses and inbox up to date.

    The decision stands, whether or not STATE.md can be written.
    """
    try:
        if transaction.carried_notes:
            from loopstate.repository import notes

            repo = notes.deliver(repo, transaction)
        if repo.reader.own_pauses:
            held_pauses.remove_ended_lines(repo, transaction.ledger.lifted_pauses)
        if transaction.involves_the_inbox:
            from loopstate.inbox import state_files

            state_files.show(repo, transaction)
    except (OSError, LoopstateError) as error:
        repo.warn(f"STATE.md is not up to date: {error}")


def _clear_what_was_delivered(repo: Repository, transaction: Transaction) -> None:
    for sign in transaction.dead_signs:
        sign.remove()
    Outbox(repo.site.state_dir).clear()
    NewPauses(repo.site.state_dir).remove(transaction.delivered_pauses)
    main_branch.remember(repo.site, repo.reader.ruling, repo.policy)


def update_unless_tried(repo: Repository, change: Callable[[Transaction], Value]) -> Value:
    """Make a change that others would see. A try gets the same answer, and nothing is kept."""
    if not repo.site.tried:
        return update(repo, change)
    repo.warn("this run is a try, so that is not kept")
    return views.look(repo, change)
