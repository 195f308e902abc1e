"""A command in a process group of its own, which cannot outlive its supervisor."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue
from typing import IO

from loopstate.system import keeper

Sink = Callable[[bytes], object]
GRACE = 5  # seconds between SIGTERM and SIGKILL


def argv(command: str | list[str]) -> list[str]:
    return ["/bin/sh", "-c", command] if isinstance(command, str) else command


def passing_to(fd: int) -> Sink:
    def write(data: bytes) -> None:
        with contextlib.suppress(OSError):  # a reader that has left must not stall the command
            while data:
                data = data[os.write(fd, data) :]

    return write


@contextlib.contextmanager
def on_signals(act: Callable[[str], object]) -> Iterator[None]:
    """Hand the names of the stopping signals to `act`. nohup's SIGHUP stays ignored."""
    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {each: signal.getsignal(each) for each in stopping}
    for each in stopping:
        if each != signal.SIGHUP or before[each] != signal.SIG_IGN:
            signal.signal(each, lambda number, _: act(signal.Signals(number).name))
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


class Alarm:
    """Wakes a waiting supervisor. Safe to ring from a signal handler or another thread."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[str] = SimpleQueue()
        self.ring = self._queue.put

    def wait(self, seconds: float) -> str | None:
        try:
            return self._queue.get(timeout=max(0, seconds))
        except Empty:
            return None


EXITED = "exited"


class Child:
    """Rings EXITED when the command exits. Raises OSError if it cannot start.

    The lock `hold` is kept until the group is dead, and so the group gets no grace if we die.
    """

    def __init__(
        self,
        command: list[str],
        cwd: str | None,
        env: dict[str, str],
        out: Sink,
        err: Sink,
        alarm: Alarm,
        life: float,
        stdin: bool = True,
        hold: int | None = None,
    ) -> None:
        pipe, null = subprocess.PIPE, subprocess.DEVNULL
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", keeper.__file__, "1" if hold is None else "0"],
            pass_fds=[] if hold is None else [hold],
            stdin=pipe,
            stdout=null,
            stderr=null,
            bufsize=0,
            process_group=0,
        )
        self.allow(life)
        try:
            # Outside the terminal's foreground group, a read from it would suspend the command.
            self._process = subprocess.Popen(
                command,
                cwd=cwd,
                env=os.environ | env,
                stdin=None if stdin and not os.isatty(0) else null,
                stdout=pipe,
                stderr=pipe,
                bufsize=0,
                process_group=self._keeper.pid,
            )
        except OSError:
            self._keeper.kill()
            self._keeper.communicate()
            raise
        self._ended = threading.Event()
        self._pumps = [
            _thread(_pump, self._process.stdout, out, self._ended),
            _thread(_pump, self._process.stderr, err, self._ended),
        ]
        self._waiter = _thread(self._wait, alarm)

    def _wait(self, alarm: Alarm) -> None:
        self._process.wait()
        alarm.ring(EXITED)

    def allow(self, seconds: float) -> None:
        """Let the command go on for this long, from now."""
        assert self._keeper.stdin
        with contextlib.suppress(BrokenPipeError):
            self._keeper.stdin.write(f"{seconds:.3f}\n".encode())

    def end(self, grace: float = GRACE) -> int:
        """Stop whatever is left of the group, and return the command's exit code."""
        by_itself = self._process.returncode is not None
        self._signal(signal.SIGTERM)
        self._waiter.join(grace)
        self._signal(signal.SIGKILL)
        self._process.kill()  # in case it has left the group
        self._keeper.communicate()
        self._waiter.join()
        self._ended.set()
        for pump in self._pumps:
            pump.join(None if by_itself else GRACE)  # a slow reader must not keep us from stopping
        return self._process.returncode

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._keeper.pid, number)


def _thread(work: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


def _pump(pipe: IO[bytes], sink: Sink, ended: threading.Event) -> None:
    """After the end, take only what a pipe can hold: a process outside the group may keep it."""
    left = 1 << 20
    with pipe:
        while left > 0:
            over = ended.is_set()
            if select.select([pipe], [], [], 0 if over else 0.2)[0]:
                if not (data := pipe.read(1 << 16)):
                    return
                sink(data)
                left -= len(data) * over
            elif over:
                return
