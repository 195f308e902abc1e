"""The machine's ledger: each listed repository's share, in SQLite.

It is a copy. Each repository's own ledger is the authority, and a share that is missing or out of
date is worked out from that again. So nothing here waits for the disk.
"""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Iterator

from loopstate.machine import folders
from loopstate.model.errors import LoopstateError
from loopstate.model.machine import Share
from loopstate.model.record import Record, decode, encode
from loopstate.system import files
from loopstate.system.file_locks import Flock, sign_of_life


class SharedRow(Record):
    """A repository's share, with the signs by which others tell that it still holds."""

    share: Share
    state_dir: str
    sources: dict[str, int] = {}  # when each file that it rests on last changed
    until: float | None = None  # when the first of its leases runs out
    is_promised: bool = False  # it has a grant that the repository's ledger is about to take

    def is_current(self, now: float, keys: list[str]) -> bool:
        if self.is_promised:  # for as long as its writer lives
            return not Flock(self.state_dir, "lock").abandoned() and os.path.isdir(self.state_dir)
        if not self.share.logged.keys() >= set(keys) or (self.until and self.until <= now):
            return False
        if any(sign_of_life(self.state_dir, id).abandoned() for id in self.share.running):
            return False
        return all(files.changed_at(path) == at for path, at in self.sources.items())


def lock() -> Flock:
    """Return the lock under which a listed repository decides on a run, and reserves for it."""
    return Flock(folders.made_state(), "lock")


@contextlib.contextmanager
def renewing(has_lock: bool) -> Iterator[dict[str, SharedRow]]:
    """Collect rows that are worked out anew, and save them if that can be done.

    Without the lock, they might take the place of a grant that is being promised just now.
    """
    renewed: dict[str, SharedRow] = {}
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(LoopstateError, OSError):
            if not has_lock:
                own = lock()
                stack.callback(own.release)
                has_lock = own.acquire(patience=1)
        yield renewed
        if has_lock and renewed:
            with contextlib.suppress(LoopstateError, OSError):
                save(renewed)


def rows() -> dict[str, SharedRow]:
    """Read each repository's row, by its root. A damaged ledger has none."""
    if not os.path.exists(_path()):
        return {}
    try:
        with contextlib.closing(sqlite3.connect(_path(), timeout=30)) as database:
            return {root: decode(row) for root, row in database.execute("SELECT * FROM shares")}
    except (sqlite3.Error, KeyError, TypeError, ValueError):
        return {}


def save(changed: dict[str, SharedRow]) -> None:
    folders.made_state()
    try:
        try:
            _save(changed)
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:  # it is damaged
            files.remove(_path())
            _save(changed)
    except sqlite3.Error as error:
        raise LoopstateError(
            f"cannot write the machine's ledger ({_path()}): {error}. "
            "Check the folder's permissions and free space."
        ) from None


def _save(changed: dict[str, SharedRow]) -> None:
    with contextlib.closing(sqlite3.connect(_path(), timeout=30)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS shares (root TEXT PRIMARY KEY, row TEXT)")
        values = [(root, encode(row)) for root, row in changed.items()]
        database.executemany("REPLACE INTO shares VALUES (?, ?)", values)


def _path() -> str:
    return f"{folders.state()}/machine.sqlite3"
