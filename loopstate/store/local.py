"""The default store: one SQLite file that all worktrees of a repository share."""

from __future__ import annotations

import os
import sqlite3

from loopstate.model.errors import LoopstateError
from loopstate.store.records import LEDGER, RUNS, Records, damaged
from loopstate.system.files import read_bytes
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

    from loopstate.store.records import Value


class LocalStore:
    name = "local"
    shared = False
    skew = 0.0

    def __init__(self, state_dir: str) -> None:
        self.path = f"{state_dir}/ledger.sqlite3"

    def read(self, look: Callable[[Records], Value]) -> Value:
        return self._transact(look, self.path if os.path.exists(self.path) else ":memory:", False)

    def update(self, change: Callable[[Records], Value]) -> Value:
        return self._transact(change, self.path, True)

    def version(self) -> bytes:
        """Changes with each commit: SQLite counts them in the file's header."""
        return (read_bytes(self.path, 28) or b"")[24:]

    def _transact(self, work: Callable[[Records], Value], path: str, write: bool) -> Value:
        try:
            db = sqlite3.connect(path, timeout=30, isolation_level=None)
            try:
                return self._within(db, work, write)
            finally:
                db.close()
        except sqlite3.OperationalError as error:
            advice = "Check the folder's permissions and free space."
            raise LoopstateError(
                f"cannot use the ledger ({self.path}): {error}. {advice}"
            ) from None
        except sqlite3.DatabaseError as error:
            raise damaged(self.path, error) from None

    def _within(
        self, db: sqlite3.Connection, work: Callable[[Records], Value], write: bool
    ) -> Value:
        if write:
            db.execute("BEGIN IMMEDIATE")
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'records'").fetchone():
            kind = "TABLE" if write else "TEMP TABLE"
            db.execute(f"CREATE {kind} records (key TEXT PRIMARY KEY, value TEXT)")
        # A reader takes what must agree in one query, and holds no lock that could stall a writer.
        query = "SELECT key, value FROM records WHERE key IN (?, ?)"
        known: dict[str, str | None] = {LEDGER: None, RUNS: None} | dict(
            db.execute(query, (LEDGER, RUNS))
        )

        def read(key: str) -> str | None:
            if key not in known:
                row = db.execute("SELECT value FROM records WHERE key = ?", (key,)).fetchone()
                known[key] = row[0] if row else None
            return known[key]

        def names(prefix: str) -> list[str]:
            query = "SELECT key FROM records WHERE key >= ? AND key < ?"
            return [key for (key,) in db.execute(query, (prefix, prefix + "\U0010ffff"))]

        result = work(records := Records(self.path, read, names))
        if write:
            for key, text in records.changes.items():
                db.execute("DELETE FROM records WHERE key = ?", (key,))
                if text is not None:
                    db.execute("INSERT INTO records VALUES (?, ?)", (key, text))
            db.execute("COMMIT")
        return result
