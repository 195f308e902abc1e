"""Locks between processes of one machine. The kernel frees them when their holder dies."""

from __future__ import annotations

import _thread  # `threading` would cost every call a millisecond
import os
import sys

from loopstate.model.errors import LoopstateError, NeedsWsl
from loopstate.system import files
from loopstate.system.polling import tries

PATIENCE = 120  # seconds

_turns: dict[str, _thread.LockType] = {}  # by path


class Flock:
    def __init__(self, state_dir: str, name: str) -> None:
        self._state_dir = state_dir
        self.path = f"{state_dir}/{name}"
        self.fd: int | None = None

    def acquire(self, patience: float = 0) -> bool:
        files.make_private_folder(self._state_dir)
        fd = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
        files.share_with_group(self.path)
        if await_lock(fd, patience):
            self.fd = fd
            return True
        os.close(fd)
        return False

    def release(self) -> None:
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def remove(self) -> None:
        files.remove(self.path)
        self.release()

    def abandoned(self) -> bool:
        """Say whether the lock's file exists here and its holder is gone."""
        if sys.platform == "win32":
            return False  # its holder is in WSL, whose locks cannot be seen from here
        try:
            with open(self.path) as file:
                return _try_lock(file.fileno(), shared=True)
        except FileNotFoundError:
            return False

    def __enter__(self) -> None:
        # Only one of our threads polls, or a hundred would leave the holder no time to work.
        turn = _turns.setdefault(self.path, _thread.allocate_lock())
        is_held = False
        if turn.acquire(timeout=PATIENCE):
            try:
                is_held = self.acquire(PATIENCE)
            finally:
                turn.release()
        if not is_held:
            raise LoopstateError(
                f"another loopstate has held {self.path} for {PATIENCE} s. "
                "Resume or end that process."
            )

    def __exit__(self, *_: object) -> None:
        self.release()


def await_lock(fd: int, patience: float = PATIENCE) -> bool:
    """Wait for a lock, and say whether it was taken in time.

    It polls, because a blocked flock cannot time out behind a holder that is suspended.
    """
    return any(_try_lock(fd) for _ in tries(patience, pause=0.002))


def _try_lock(fd: int, shared: bool = False) -> bool:
    if sys.platform == "win32":
        raise NeedsWsl("A file lock")
    import fcntl

    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(fd, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class _Sign(Flock):
    def acquire(self, patience: float = 0) -> bool:
        """Lock the file before it has its name, or for an instant it would look abandoned."""
        unnamed = Flock(self._state_dir, f"new-{os.path.basename(self.path)}")
        if not unnamed.acquire(patience):
            return False
        self.fd = unnamed.fd
        os.replace(unnamed.path, self.path)
        return True

    def keepers_note(self) -> tuple[int, float, bool]:
        """Read a run's session, its deadline, and whether its command is still there."""
        try:
            session, deadline, state = (files.read_bytes(self.path) or b"").split()
            return int(session), float(deadline), state == b"running"
        except ValueError:
            return 0, 0, False


def sign_of_life(state_dir: str, token: str) -> _Sign:
    """Return the lock that a process holds while it waits or works.

    By it, others see if the process dies.
    """
    return _Sign(state_dir, f"wait-{token}")
