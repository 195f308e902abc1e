"""What the scheduler shows while it works: plain lines, or a live view on a terminal."""

from __future__ import annotations

import contextlib
import sys
import threading
from typing import TextIO

from loopstate.cli import output
from loopstate.gate.admission import Decision
from loopstate.model.clock import iso
from loopstate.model.wording import amount
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.runner.supervisor import Ending

_LONGEST_LINE = 1 << 16


def ending_text(ending: Ending) -> str:
    tokens = "" if ending.tokens is None else f", {amount(ending.tokens)} tokens"
    return (
        f"{ending.loop}: lease {ending.lease} ended, {ending.outcome}{tokens}"
        f"{ending.message and ': ' + ending.message}"
    )


class Lines:
    """One line for each event. With `as_json`, these go to standard error."""

    def __init__(self, repo: Repository, as_json: bool) -> None:
        self._repo, self._file = repo, sys.stderr if as_json else sys.stdout
        self._lock, self._partial = threading.Lock(), dict[str, bytes]()
        self.failed = False

    def write(self, text: str, file: TextIO | None = None) -> None:
        with self._lock, contextlib.suppress(OSError):  # a closed pipe must not cost a run its line
            output.say(text, file or self._file)

    def _event(self, word: str, text: str, file: TextIO | None = None) -> None:
        self.write(f"{iso(self._repo.clock())} {word.upper():<5} " + text.replace("\n", "; "), file)

    def decided(self, decision: Decision) -> None:
        self._event(decision.decision, f"{decision.loop}: {decision.message}")

    def ended(self, ending: Ending) -> None:
        if self._partial.get(ending.loop):
            self.output(ending.loop, b"\n")
        self.failed |= ending.exit_code == 1
        self._event("end", ending_text(ending))

    def output(self, loop: str, data: bytes) -> None:
        with self._lock:
            *lines, rest = (self._partial.get(loop, b"") + data).split(b"\n")
            lines, self._partial[loop] = (
                ([*lines, rest], b"") if len(rest) > _LONGEST_LINE else (lines, rest)
            )
        for line in lines:
            self.write(f"[{loop}] {line.decode(errors='replace').rstrip()}")

    def trouble(self, message: str) -> None:
        self._event("error", f"{message}; no loop starts until this is repaired", sys.stderr)

    def passed(self, t: Transaction) -> None:
        while self._repo.warnings:
            self._event("warn", self._repo.warnings.pop(0), sys.stderr)


class LiveView(Lines):
    """The lines scroll above a table of the loops."""

    def __init__(self, repo: Repository) -> None:
        from rich.live import Live

        from loopstate.cli import terminal

        super().__init__(repo, as_json=False)
        self.live = Live(console=terminal.console(), auto_refresh=False)

    def write(self, text: str, file: TextIO | None = None) -> None:
        from loopstate.cli import terminal

        self.live.console.print(terminal.text(text))

    def passed(self, t: Transaction) -> None:
        from loopstate.audit.status import loop_status
        from loopstate.cli.commands.status import loop_table

        super().passed(t)
        self.live.update(
            loop_table([loop_status(t, loop) for loop in t.policy.by_priority()], t.now, t.tz),
            refresh=True,
        )
