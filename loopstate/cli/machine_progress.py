"""What the scheduler of all listed repositories shows, on a terminal or in the service's log."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from typing import TextIO

from loopstate.cli import output
from loopstate.cli.progress import Lines
from loopstate.inbox import notifier
from loopstate.model.clock import iso
from loopstate.model.wording import printable, redact
from loopstate.repository.files import Repository
from loopstate.runner.machine_scheduler import MachineScheduler
from loopstate.runner.scheduler import Served
from loopstate.system import desktop, package
from loopstate.system.clock import Clock
from loopstate.system.signals import on_signals

LOG_SIZE = 1 << 20  # bytes, for the log and for the one before it


class MachineLines:
    def __init__(self, clock: Clock, wants_json: bool) -> None:
        self._clock = clock
        self._wants_json = wants_json

    def of(self, repo: Repository) -> Lines:
        return Lines(repo, self._wants_json, os.path.basename(repo.site.root))

    def trouble(self, message: str) -> None:
        output.note(message)


class ServiceLog(MachineLines):
    def __init__(self, clock: Clock, path: str) -> None:
        super().__init__(clock, wants_json=False)
        self._file = RotatingFileHandler(path, maxBytes=LOG_SIZE, backupCount=1, encoding="utf-8")

    def of(self, repo: Repository) -> Lines:
        return _LoggedLines(repo, self.write)

    def trouble(self, message: str) -> None:
        self.note("error", message)

    def note(self, word: str, text: str) -> None:
        self.write(f"{iso(self._clock())} {word.upper():<5} {text}")

    def write(self, text: str) -> None:
        self._file.handle(logging.makeLogRecord({"msg": printable(redact(text))}))


class _LoggedLines(Lines):
    def __init__(self, repo: Repository, write: Callable[[str], None]) -> None:
        super().__init__(repo, wants_json=False, name=os.path.basename(repo.site.root))
        self._write = write

    def write(self, text: str, file: TextIO | None = None) -> None:
        self._write(text)

    def raw_output(self, loop: str, data: bytes) -> None:
        """Leave it out. `log --show` has each run's output."""


def serve(clock: Clock, lines: MachineLines, at_each_look: Callable[[], object] = list) -> Served:
    """Schedule the listed repositories until stopped. After an upgrade, start anew."""
    if desktop.can_notify():
        os.environ[notifier.DESKTOP_VARIABLE] = "1"
    scheduler = MachineScheduler(clock, lines, at_each_look)
    with on_signals(scheduler.stop):
        served = scheduler.serve()
    if not served.stopped:
        package.start_anew()
    return served
