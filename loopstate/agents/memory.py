"""The files in which the hooks remember one session between its events."""

from __future__ import annotations

import os
import time

from loopstate.model.clock import DAY
from loopstate.model.names import HOOKED_RUN_PREFIX, SESSIONS_FILE_PREFIX
from loopstate.model.site import Site
from loopstate.read.cache import digest
from loopstate.system import files
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.model.session import Session
    from loopstate.system.file_locks import Flock

REPEATED_TEXT = "repeats"  # of a `/loop`
LEFT_TASK = "left"  # it was still in the background when its session ended
_FORGOTTEN_AFTER = 30 * DAY
_PREFIX = "session-"


class Memory:
    """One session's files.

    A session with nothing to remember has no file, so a person's leaves no trace.

    Each of a person's tools asks only `is_empty`, so the other methods import what they need.
    """

    def __init__(self, site: Site, session: str) -> None:
        self.site = site
        self._name = f"{_PREFIX}{digest(session)}"
        self._session_file = f"{site.state_dir}/{self._name}"
        self.run_file = f"{site.state_dir}/{HOOKED_RUN_PREFIX}{digest(session)}"
        self.call_log = f"{self._session_file}.calls"

    @property
    def is_empty(self) -> bool:
        return not os.path.exists(self._session_file) and not os.path.exists(self.run_file)

    def lock(self) -> Flock:
        """Give the session's lock. Hooks run side by side, and so does the hooked run's watcher."""
        from loopstate.system.file_locks import Flock

        return Flock(self.site.state_dir, f"{self._name}.lock")

    def session(self) -> Session:
        from loopstate.model.session import Session
        from loopstate.store import codec

        data = files.read_bytes(self._session_file)
        if not data:
            return Session()
        session: Session = codec.loads(data)
        return session

    def remember(self, session: Session) -> None:
        from loopstate.model.session import Session
        from loopstate.store import codec

        data = None
        if session != Session():
            data = codec.dumps(session).encode()
        files.splice(self._session_file, lambda _: data)

    def note_owner(self, kind: str, name: str, loop: str) -> None:
        """Note, for every session, which loop a repeated text or a task belongs to.

        Both outlive their session's id, as after `/clear` or a fork.
        """
        path = self._owner_file(kind, name)
        files.splice(path, lambda _: loop.encode())
        os.utime(path)  # or it would be forgotten by the age of the first such note

    def owner(self, kind: str, name: str) -> str | None:
        return (files.read_bytes(self._owner_file(kind, name)) or b"").decode() or None

    def _owner_file(self, kind: str, name: str) -> str:
        return f"{self.site.state_dir}/{_PREFIX}{kind}-{digest(name)}"

    def tidy_lock(self) -> None:
        if self.is_empty:
            self.lock().remove()

    def tidy(self) -> None:
        """Remove spent files at a session's end.

        Not every session says when it ends, so old ones go too.
        """
        self.tidy_lock()
        for entry in os.scandir(self.site.state_dir):
            if entry.name.startswith((_PREFIX, SESSIONS_FILE_PREFIX, HOOKED_RUN_PREFIX)):
                _remove_if_forgotten(entry.path)


def _remove_if_forgotten(path: str) -> None:
    try:
        if os.stat(path).st_mtime < time.time() - _FORGOTTEN_AFTER:
            os.remove(path)
    except OSError:  # another session's hook was first
        return
