"""Go on safely after the ledger was lost, or after a process died with something in its name."""

from __future__ import annotations

from loopstate.model.clock import iso
from loopstate.model.inbox import ItemKind
from loopstate.model.ledger import Lease
from loopstate.model.names import descendant_mark
from loopstate.model.terms import Driver, Reason
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.witness import Witness
from loopstate.system.file_locks import sign_of_life


def after_loss(
    repo: Repository, transaction: Transaction, store_name: str, witness: Witness
) -> None:
    """A clone never goes on with another ledger, or an empty one, in silence."""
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


def after_deaths(repo: Repository, transaction: Transaction, writing: bool) -> None:
    """Drop the waits of dead processes, and end the runs whose supervisor is dead."""
    for wait in list(transaction.ledger.waits):
        sign = sign_of_life(repo.site.state_dir, wait.token)
        if wait.token and sign.abandoned():
            transaction.leave_line(wait.holder)
            transaction.dead_signs.append(sign)
    for lease in transaction.ledger.runs:
        sign = sign_of_life(repo.site.state_dir, lease.id)
        if lease.driver == Driver.RUN and sign.abandoned() and _is_all_gone(lease, writing):
            from loopstate.decide import endings

            stop = min(transaction.now, lease.expires or transaction.now)
            transaction.end(lease, endings.result_unasked(lease, Reason.KILLED), stop)
            transaction.dead_signs.append(sign)


def _is_all_gone(lease: Lease, may_kill: bool) -> bool:
    """The keeper ends a run's processes before it lets go of the sign, unless it is killed too."""
    from loopstate.system import processes

    mark = descendant_mark(lease.id)
    if may_kill:
        return processes.kill_marked(mark)
    return not processes.marked(mark)
