"""Waking a process that waits: by a signal, or from another thread."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue


def _named(*names: str) -> list[signal.Signals]:
    """List the signals of these names that this system has."""
    return [each for each in signal.Signals if each.name in names]


CRASHES = _named("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE")
SENT = _named("SIGHUP", "SIGINT", "SIGQUIT", "SIGPIPE", "SIGTERM")  # by another process
KILL = 9  # POSIX fixes this one's number
_STOPPING = _named("SIGINT", "SIGTERM", "SIGHUP")


@contextlib.contextmanager
def on_signals(act: Callable[[str], object]) -> Iterator[None]:
    """Hand the names of the stopping signals to `act`. nohup's SIGHUP stays ignored."""
    before = {each: signal.getsignal(each) for each in _STOPPING}
    for each in _STOPPING:
        if each.name != "SIGHUP" or before[each] != signal.SIG_IGN:
            signal.signal(each, lambda number, _: act(signal.Signals(number).name))
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


class Alarm:
    """A bell that wakes a waiter. It is safe to ring from a signal handler or another thread."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[str] = SimpleQueue()
        self.ring = self._queue.put

    def wait(self, seconds: float) -> str | None:
        """Wait for a ring, and return what it was rung with, or None if the time ran out."""
        try:
            return self._queue.get(timeout=max(0, seconds))
        except Empty:
            return None
