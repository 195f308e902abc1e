"""One write: commit a transaction, and then bring the files into line with it."""

from __future__ import annotations

from collections.abc import Callable

from loopstate.model.errors import LoopstateError
from loopstate.repository import effects, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store import claims_file, log_lines
from loopstate.store.choice import open_store
from loopstate.store.npm_locks import NpmLocks
from loopstate.store.outbox import Outbox
from loopstate.store.records import LEDGER, Records, drop_lines
from loopstate.store.witness import Witness
from loopstate.system.file_locks import Flock
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.store.records import Value


def write_lock(repo: Repository) -> Flock:
    """Whoever writes the ledger, the log or a state file on this machine holds this."""
    return Flock(repo.site.state_dir, "lock")


def update(
    repo: Repository, change: Callable[[Transaction], Value], finishing: int | None = None
) -> Value:
    """`change` may be called again, if another machine wrote first."""
    with write_lock(repo), NpmLocks(repo.site.root) as npm_locks:
        store = open_store(repo.site, repo.policy)
        witness = Witness(repo.site)

        def attempt(records: Records) -> tuple[Value, Transaction]:
            transaction = views.begin(repo, store, records, witness, finishing)
            result = change(transaction)
            effects.write_inbox(repo.site, repo.state_file, transaction)
            transaction.save()
            return result, transaction

        result, transaction = store.update(attempt)
        for sign in transaction.dead_waiter_files:
            sign.remove()
        Outbox(repo.site.state_dir).clear()
        try:
            npm_locks.publish(transaction.ledger.leases, transaction.npm_owners_to_unlock)
            lines = transaction.new_lines()
            if not store.shared and (transaction.backlog or lines):
                # A backlog means that an earlier call died, before or after its append.
                log_lines.append(repo.log.path, unlogged(repo, transaction.backlog) + lines)
                store.update(lambda records: drop_lines(records, None))
            if repo.reader.paths:
                claims_file.write(repo.site, transaction.ledger.leases, transaction.now)
        except (OSError, LoopstateError):
            store.update(transaction.withdraw_grants)
            raise
        witness.save(store.name, transaction.ledger, transaction.records.text(LEDGER))
        return result


def unlogged(repo: Repository, lines: list[str]) -> list[str]:
    """The lines that are neither in the log nor in its archives."""
    return log_lines.absent(lines, [log.path for log in repo.logs()])
