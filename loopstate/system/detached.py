"""Other loopstate processes, started in the background so that a caller need not wait for them."""

from __future__ import annotations

import os
import sys

from loopstate.system.polling import tries

_started: list[int] = []


def start(*arguments: str) -> None:
    """It shares no stream with the caller, whose own reader would otherwise wait for it."""
    _reap()
    streams = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
    argv = [sys.executable, "-P", "-m", "loopstate", *arguments]  # -P: import nothing from here
    _started.append(os.posix_spawn(argv[0], argv, os.environ, file_actions=streams, setsid=True))


def await_all(patience: float) -> None:
    for _ in tries(patience, pause=0.01):
        _reap()
        if not _started:
            return


def _reap() -> None:
    for pid in list(_started):
        try:
            if os.waitpid(pid, os.WNOHANG) == (0, 0):
                continue
        except ChildProcessError:
            pass  # another thread has seen it end
        _started[:] = [each for each in _started if each != pid]
