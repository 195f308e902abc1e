"""The default store: one SQLite file that all worktrees of a repository share."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable

from loopstate.model.errors import LoopstateError
from loopstate.store.records import LEDGER, RUNS, Records, damaged
from loopstate.system import files
from loopstate.system.debug import trace
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.store.records import Value

_LAST_CHARACTER = "\U0010ffff"


class LocalStore:
    name = "local"
    shared = False
    skew = 0.0

    def __init__(self, state_dir: str) -> None:
        self.path = f"{state_dir}/ledger.sqlite3"

    def read(self, look: Callable[[Records], Value]) -> Value:
        path = self.path if os.path.exists(self.path) else ":memory:"
        return self._transact(look, path, write=False)

    def update(self, change: Callable[[Records], Value]) -> Value:
        return self._transact(change, self.path, write=True)

    def changed_at(self) -> int:
        """Say when the file last changed, without opening it.

        Only SQLite may open the file: to close it drops the locks of all our threads.
        """
        return files.changed_at(self.path)

    def _transact(self, work: Callable[[Records], Value], path: str, write: bool) -> Value:
        trace("write" if write else "read", "the ledger in", path)
        try:
            database = sqlite3.connect(path, timeout=30, isolation_level=None)
            try:
                return self._within(database, work, write)
            finally:
                database.close()
        except sqlite3.OperationalError as error:
            raise LoopstateError(
                f"cannot use the ledger ({self.path}): {error}. "
                "Check the folder's permissions and free space."
            ) from None
        except sqlite3.DatabaseError as error:
            raise damaged(self.path, error) from None

    def _within(
        self, database: sqlite3.Connection, work: Callable[[Records], Value], write: bool
    ) -> Value:
        if write:
            files.share_with_group(self.path)  # SQLite gives its journal the same mode
            database.execute("BEGIN IMMEDIATE")
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'records'").fetchone():
            kind = "TABLE" if write else "TEMP TABLE"
            database.execute(f"CREATE {kind} records (key TEXT PRIMARY KEY, value TEXT)")
        table = _Table(database)
        records = Records(self.path, table.read, table.names)
        result = work(records)
        if write:
            table.write(records.changes)
            database.execute("COMMIT")
        return result


class _Table:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # A reader takes what must agree in one query, and holds no lock that could stall a writer.
        rows = database.execute(
            "SELECT key, value FROM records WHERE key IN (?, ?)", (LEDGER, RUNS)
        )
        self._read_together: dict[str, str] = dict(rows)

    def read(self, key: str) -> str | None:
        if key in (LEDGER, RUNS):
            return self._read_together.get(key)
        row = self._database.execute("SELECT value FROM records WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def names(self, prefix: str) -> list[str]:
        query = "SELECT key FROM records WHERE key >= ? AND key < ?"
        return [key for (key,) in self._database.execute(query, (prefix, prefix + _LAST_CHARACTER))]

    def write(self, changes: dict[str, str | None]) -> None:
        for key, text in changes.items():
            self._database.execute("DELETE FROM records WHERE key = ?", (key,))
            if text is not None:
                self._database.execute("INSERT INTO records VALUES (?, ?)", (key, text))
