"""Read, decide, commit: the one path by which every use case reaches the files and the ledger."""

from __future__ import annotations

import os

from loopstate.decide import leases
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.names import ARCHIVE_FOLDER, NPM_LOCKS, POLICY_FILE, STATE_FILE
from loopstate.model.notes import Project
from loopstate.model.policy import Loop
from loopstate.model.record import decode, encode
from loopstate.model.runs import Report
from loopstate.model.site import Site
from loopstate.read.project import Reader
from loopstate.read.runlog.log import Log
from loopstate.repository.transaction import Transaction
from loopstate.store.choice import open_store
from loopstate.store.records import Records, drop_lines, pending_lines
from loopstate.system.clock import Clock
from loopstate.system.files import read_bytes, splice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager

    from loopstate.store.npm_locks import NpmLocks
    from loopstate.store.records import Store, Value
    from loopstate.system.file_locks import Flock


class Repository:
    """The loop files as they are at this moment. Use `fresh` to read them again."""

    def __init__(self, site: Site, clock: Clock) -> None:
        self.site, self.clock = site, clock
        self.reader = Reader(site)
        self.project: Project = self.reader.project()
        self.policy = self.project.policy
        self.log = Log(site.root, self.reader.log_name, self.policy, self.reader.cache)
        self.state_file = site.path(self.reader.spelled(STATE_FILE))
        self.warnings: list[str] = []
        self._undelivered_path = f"{site.state_dir}/undelivered.json"

    def fresh(self) -> Repository:
        again = Repository(self.site, self.clock)
        again.warnings = self.warnings
        return again

    def require_files(self) -> None:
        if not self.reader.paths:
            raise LoopstateError(
                f"no {POLICY_FILE} or other loop file in {self.site.root}. "
                "Run `loopstate init` there, or give --root."
            )

    def require_sound_files(self) -> None:
        self.require_files()
        self.project.require_sound()

    def sound_loop(self, name: str) -> Loop:
        """The loop, for a caller that must not go on if any file is damaged."""
        self.require_sound_files()
        return self.policy.loop(name)

    def ask_github(self, targets: list[str]) -> None:
        """Add the host's word on main's CI and on these targets, if LOOP.md asks for it."""
        if self.policy.github:
            from loopstate.read.github import preflight

            self.warnings += preflight(self.site, self.project, self.reader.cache, targets)

    def store(self) -> Store:
        return open_store(self.site, self.policy)

    def lock(self, name: str = "lock") -> Flock:
        from loopstate.system.file_locks import Flock

        return Flock(self.site.state_dir, name)

    def look(self, at: Callable[[Transaction], Value]) -> Value:
        """Work on the situation as it stands, and write nothing."""
        store = self.store()
        return store.read(lambda records: at(self._begin(store, records, None)))

    def view(self) -> Transaction:
        """The situation, for a caller that needs no further records."""
        return self.look(lambda transaction: transaction)

    def look_anyway(self, at: Callable[[Transaction], Value]) -> Value:
        """Like `look`, for reports: a ledger or log that will not open is noted, and left out."""
        try:
            return self.look(at)
        except LoopstateError as error:
            self.warnings.append(str(error))
        return at(self.files_only())

    def files_only(self) -> Transaction:
        """The situation without the ledger: what a commit's files say by themselves."""
        now = self.clock()
        try:
            history = self.log.history(now)
        except LoopstateError:
            history = History(now, now, now)
        return Transaction(self.project, Records("", lambda _: None, lambda _: []), history, now)

    def update(self, change: Callable[[Transaction], Value], finishing: int | None = None) -> Value:
        """Commit one transaction, then bring the files into line with it."""
        from loopstate.repository import effects
        from loopstate.store import log

        with self.lock(), self._peer_mutex() as peer:
            store, undelivered = self.store(), self._undelivered()

            def attempt(records: Records) -> tuple[Value, Transaction]:
                transaction = self._begin(store, records, finishing)
                result = change(transaction)
                effects.write_inbox(self.site, self.state_file, transaction)
                transaction.save()
                return result, transaction

            result, transaction = store.update(attempt)
            for sign in transaction.litter:
                sign.remove()
            if undelivered:
                os.unlink(self._undelivered_path)
            try:
                if peer:
                    peer.publish(transaction.ledger.leases, transaction.unlock_peer)
                if not store.shared and (transaction.backlog or transaction.lines):
                    # A backlog means that an earlier call died, before or after its append.
                    log.append(
                        self.log.path, self.unlogged(transaction.backlog) + transaction.lines
                    )
                    store.update(lambda records: drop_lines(records, None))
                effects.write_mirrors(self.site, transaction)
            except (OSError, LoopstateError):
                store.update(transaction.withdraw_grants)
                raise
            return result

    def unlogged(self, lines: list[str]) -> list[str]:
        """The lines that are neither in the log nor in its archives."""
        from loopstate.store.log import absent

        return absent(lines, [each.path for each in self.logs()]) if lines else []

    def logs(self) -> list[Log]:
        """The archives, oldest first, and then the log."""
        folder = self.site.path(ARCHIVE_FOLDER)
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        paths = [f"{ARCHIVE_FOLDER}/{name}" for name in names if name.endswith(".md")]
        return [
            *(Log(self.site.root, path, self.policy, self.reader.cache) for path in paths),
            self.log,
        ]

    def keep_for_later(self, report: Report) -> None:
        with self.lock():
            kept = encode([*self._undelivered(), report]).encode()
            splice(self._undelivered_path, lambda _: kept)

    def _undelivered(self) -> list[Report]:
        reports: list[Report] = decode(read_bytes(self._undelivered_path) or b"[]")
        return reports

    def _begin(self, store: Store, records: Records, finishing: int | None) -> Transaction:
        now = self.clock()
        transaction = Transaction(self.project, records, self.log.history(now), now)
        transaction.skew, transaction.shared = store.skew, store.shared
        if not store.shared:
            transaction.backlog = pending_lines(records)
        for root in dict.fromkeys((self.site.root, self.site.here)):
            if os.path.isdir(f"{root}/{NPM_LOCKS}"):
                from loopstate.read.npm_files import read_locks

                transaction.peer += read_locks(root, self.policy)
        for wait in [wait for wait in transaction.ledger.waits if wait.token]:
            if (sign := self.waiter(wait.token)).abandoned():
                transaction.ledger.waits.remove(wait)
                transaction.litter.append(sign)
        leases.recover(transaction)
        for report in self._undelivered():
            leases.finish(transaction, report)
        leases.settle(transaction, finishing)
        return transaction

    def waiter(self, token: str) -> Flock:
        """The lock that a waiting process holds, by which others can tell that it lives."""
        return self.lock(f"wait-{token}")

    def _peer_mutex(self) -> AbstractContextManager[NpmLocks | None]:
        """loop-worktree's mutex, in a repository that has its folder or mentions it."""
        mentions = (
            read_bytes(self.site.path(name)) or b"" for name in (".gitignore", "package.json")
        )
        if os.path.isdir(self.site.path(".loop-worktrees")) or any(
            b"loop-worktree" in m for m in mentions
        ):
            from loopstate.store.npm_locks import NpmLocks

            return NpmLocks(self.site.path(NPM_LOCKS))
        from contextlib import nullcontext

        return nullcontext()
