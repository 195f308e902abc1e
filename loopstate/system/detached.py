"""Other loopstate processes, started in the background so that a caller need not wait for them."""

from __future__ import annotations

import sys

from loopstate.system.polling import tries
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

_started: set[Popen[bytes]] = set()


def start(*arguments: str) -> None:
    """Start loopstate in the background with these arguments.

    It shares no stream with the caller, whose own reader would otherwise wait for it.
    """
    from subprocess import DEVNULL, Popen

    _reap()
    command = [sys.executable, "-P", "-m", "loopstate", *arguments]  # -P: import nothing from here
    _started.add(
        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
    )


def await_all(patience: float) -> None:
    for _ in tries(patience, pause=0.01):
        _reap()
        if not _started:
            return


def _reap() -> None:
    for process in list(_started):
        if process.poll() is not None:
            _started.discard(process)
