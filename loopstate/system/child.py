"""A command under a keeper, so that no descendant of it outlives its supervisor or its time."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO

from loopstate.model.names import NOTIFY_VARIABLE, descendant_mark
from loopstate.model.record import Record
from loopstate.system import keeper
from loopstate.system.keeper import GRACE
from loopstate.system.signals import Alarm

Sink = Callable[[bytes], object]
EXITED = "exited"
_PIPE_HOLDS = 1 << 20  # bytes, at most
_ADOPTS = sys.platform == "linux"  # elsewhere, a command's processes are known by their sessions
_FOLLOW_EVERY = 0.5  # seconds


class Command(Record):
    line: str | list[str]  # a shell line, or a list of arguments
    out: Sink
    err: Sink
    id: str  # marks its descendants
    cwd: str | None = None
    env: dict[str, str] = {}
    withheld: list[str] = []  # of our own variables
    reads_stdin: bool = False

    @property
    def argv(self) -> list[str]:
        return ["/bin/sh", "-c", self.line] if isinstance(self.line, str) else self.line


class NotStarted(Exception):
    """The error for a command that could not be started.

    Its message never holds the command, whose words may be secrets.
    """


def passing_to(fd: int) -> Sink:
    def write(data: bytes) -> None:
        with contextlib.suppress(OSError):  # a reader that has left must not stall the command
            while data:
                data = data[os.write(fd, data) :]

    return write


def stdin_stays_silent(seconds: float) -> bool:
    """Wait for data on our standard input, or for its end, and say whether neither came."""
    if os.isatty(0):  # no command is given a terminal
        return False
    return not select.select([0], [], [], seconds)[0]


class Child:
    """A running command, which rings EXITED when it and all its descendants are gone.

    It may run for `life` seconds, unless `allow` gives it more. The lock `hold` stays taken until
    it is gone, even if this process dies first.
    """

    def __init__(
        self, command: Command, alarm: Alarm, life: float, hold: int | None = None
    ) -> None:
        self._mark = descendant_mark(command.id)
        self._exit_code = -signal.SIGKILL.value
        self._gone = threading.Event()
        self._start_keeper(command, hold)
        self._sessions = set() if _ADOPTS else {self._keeper.pid}
        self.allow(life)
        self._require_started(command)
        self._pumps = [
            _thread(_pump, self._keeper.stdout, command.out, self._gone),
            _thread(_pump, self._keeper.stderr, command.err, self._gone),
        ]
        self._waiter = _thread(self._await_exit, alarm)

    def _start_keeper(self, command: Command, hold: int | None) -> None:
        their_orders, orders = os.pipe()
        reports, their_reports = os.pipe()
        self._orders = os.fdopen(orders, "wb", buffering=0)
        self._reports = os.fdopen(reports, "rb")
        descriptors = [their_orders, their_reports, -1 if hold is None else hold]
        # Outside the terminal's foreground group, a read from it would suspend the command.
        inherits_stdin = command.reads_stdin and not os.isatty(0)
        withheld = {NOTIFY_VARIABLE, *command.withheld}
        inherited = {name: value for name, value in os.environ.items() if name not in withheld}
        try:
            self._keeper = subprocess.Popen(
                [sys.executable, "-IS", keeper.__file__, *map(str, descriptors), *command.argv],
                cwd=command.cwd,
                env=inherited | command.env | {self._mark: "1"},
                pass_fds=[each for each in descriptors if each >= 0],
                stdin=None if inherits_stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                process_group=0 if _ADOPTS else None,
                start_new_session=not _ADOPTS,
            )
        except (OSError, ValueError) as error:
            self._close_pipes()
            raise NotStarted(getattr(error, "strerror", None) or "it is no command") from None
        finally:
            os.close(their_orders)
            os.close(their_reports)

    def _require_started(self, command: Command) -> None:
        report = self._reports.readline().split()
        if report == [b"started"]:
            return
        self._close_pipes()
        if not report:  # the keeper was killed, perhaps just after it had started the command
            self._kill_what_is_left()
        self._keeper.communicate()
        why = os.strerror(int(report[1])) if report else "it is no command"
        if " " in command.argv[0]:
            why += "; its first argument has spaces, so give a shell line to `sh -c`"
        raise NotStarted(why)

    def _await_exit(self, alarm: Alarm) -> None:
        if not _ADOPTS:
            self._follow_sessions()
        report = self._reports.readline().split()
        self._keeper.wait()
        if report:
            self._exit_code = int(report[1])
        if not report or not _ADOPTS:  # it was killed, or could not adopt them all
            self._kill_what_is_left()
        self._gone.set()
        alarm.ring(EXITED)

    def _follow_sessions(self) -> None:
        """Until the keeper ends, note the sessions that the command's processes make."""
        from loopstate.system import processes

        while self._keeper.returncode is None:
            self._sessions = processes.sessions_from(self._sessions)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._keeper.wait(_FOLLOW_EVERY)

    def _kill_what_is_left(self) -> None:
        from loopstate.system import processes

        processes.kill_marked(self._mark, self._sessions)

    def allow(self, seconds: float) -> None:
        """Let the command go on for this long, from now."""
        self._order(f"allow {seconds:.3f}")

    def end(self, grace: float = GRACE) -> int:
        """Stop whatever is left, and return the command's exit code."""
        by_itself = self._gone.is_set()
        self._order(f"stop {grace}")
        self._orders.close()
        self._waiter.join()
        self._close_pipes()
        for pump in self._pumps:
            pump.join(None if by_itself else GRACE)  # a slow reader must not keep us from stopping
        return self._exit_code

    def _order(self, line: str) -> None:
        with contextlib.suppress(BrokenPipeError, ValueError):  # it has ended, or been told to
            self._orders.write(f"{line}\n".encode())

    def _close_pipes(self) -> None:
        self._orders.close()
        self._reports.close()


def _thread(work: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


def _pump(pipe: IO[bytes], sink: Sink, gone: threading.Event) -> None:
    """Copy a pipe into a sink until the pipe closes or the command is gone.

    After the end, take only what a pipe can hold: a service may have been handed it.
    """
    left_after_end = _PIPE_HOLDS
    poll = select.poll()  # `select` fails on a descriptor above 1023
    poll.register(pipe, select.POLLIN)
    with pipe:
        while left_after_end > 0:
            is_over = gone.is_set()
            if not poll.poll(0 if is_over else 200):
                if is_over:
                    return
                continue
            data = pipe.read(1 << 16)
            if not data:
                return
            sink(data)
            if is_over:
                left_after_end -= len(data)
