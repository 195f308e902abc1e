"""What the scheduler shows while it works: plain lines, or a live view on a terminal."""

from __future__ import annotations

import contextlib
import sys
import threading
from functools import partial
from typing import TextIO

from loopstate.cli import output
from loopstate.cli.in_words import InWords
from loopstate.decide.scheduling import FirstSlot, Newness
from loopstate.decide.situation import Situation
from loopstate.gate.admission import Decision
from loopstate.model.clock import iso, moment
from loopstate.model.wording import amount
from loopstate.repository.files import Repository
from loopstate.runner.answers import Ending

_LONGEST_LINE = 1 << 16


def ending_text(ending: Ending) -> str:
    text = f"{ending.loop}: lease {ending.lease} ended, {ending.outcome}"
    if ending.tokens is not None:
        text += f", {amount(ending.tokens)} tokens"
    if ending.is_estimate:
        text += " (an estimate)"
    if ending.message:
        text += f": {ending.message}"
    if ending.message and ending.has_output:
        text += f"\n`loopstate log --show {ending.lease}` shows its output"
    if ending.proposal and ending.proposal.url:
        text += f"\nits pull request is {ending.proposal.url}"
    elif ending.proposal:
        text += f"\n`loopstate review {ending.lease}` shows its fix"
    return text


class Lines:
    """One line for each event. If standard output is for JSON, these go to standard error."""

    def __init__(self, repo: Repository, wants_json: bool, name: str = "") -> None:
        """`name` tells the repository's lines from those of others."""
        self._repo = repo
        self._prefix = f"{name}: " if name else ""
        self._file = sys.stderr if wants_json else sys.stdout
        self._lock = threading.Lock()
        self._unfinished_lines: dict[str, bytes] = {}  # of each loop's output
        self._in_words: dict[str, InWords] = {}  # for each running loop, on a terminal
        self._last_warnings: list[str] = []

    def write(self, text: str, file: TextIO | None = None) -> None:
        with self._lock, contextlib.suppress(OSError):  # a closed pipe must not cost a run its line
            output.say(text, file or self._file)

    def _event(self, word: str, text: str, file: TextIO | None = None) -> None:
        start = f"{iso(self._repo.clock())} {word.upper():<5} {self._prefix}"
        self.write(start + text.replace("\n", "; "), file)

    def decided(self, decision: Decision) -> None:
        self._event(decision.decision, f"{decision.loop}: {decision.message}")

    def awaits_turn(self, loop: str, occupant: str) -> None:
        self._event("wait", f"{loop}: {occupant} is at work in this checkout, and they take turns")

    def awaits_room(self, loop: str, on_the_machine: bool) -> None:
        where = "machine.yaml" if on_the_machine else "LOOP.md"
        self._event("wait", f"{loop}: as many runs are going as `max_running` in {where} allows")

    def awaits_slot(self, first: FirstSlot) -> None:
        why = "it is new" if first.reason == Newness.NEW else "its cadence was edited"
        text = f"{first.loop}: {why}, so it waits for its next slot"
        if first.next_run:
            text += f", at {moment(first.next_run, self._repo.clock(), self._repo.policy.tz)}"
        self._event("wait", text)

    def ended(self, ending: Ending) -> None:
        if ending.loop in self._in_words:
            self._in_words.pop(ending.loop).flush()
        if self._unfinished_lines.get(ending.loop):
            self.raw_output(ending.loop, b"\n")
        self._event("end", ending_text(ending))

    def output(self, loop: str, data: bytes) -> None:
        """Show a command's standard output. On a terminal, an agent's JSON is put into words."""
        if loop not in self._in_words and self._file.isatty():
            self._in_words[loop] = InWords(partial(self.raw_output, loop))
        if loop in self._in_words:
            self._in_words[loop](data)
        else:
            self.raw_output(loop, data)

    def raw_output(self, loop: str, data: bytes) -> None:
        with self._lock:
            *lines, rest = (self._unfinished_lines.get(loop, b"") + data).split(b"\n")
            if len(rest) > _LONGEST_LINE:
                lines.append(rest)
                rest = b""
            self._unfinished_lines[loop] = rest
        label = f"[{self._prefix}{loop}]"
        shown = [f"{label} {line.decode(errors='replace').rstrip()}" for line in lines]
        if shown:
            self.write("\n".join(shown))

    def replaced(self) -> None:
        self._event("wait", "loopstate has been replaced; it starts anew once its runs have ended")

    def trouble(self, message: str) -> None:
        self._event("error", f"{message}; no loop starts until this is repaired", sys.stderr)

    def passed(self, situation: Situation) -> None:
        """Show a pass's warnings. A warning that still holds is not repeated at each pass."""
        warnings = list(self._repo.warnings)
        self._repo.warnings.clear()
        for warning in warnings:
            if warning not in self._last_warnings:
                self._event("warn", warning, sys.stderr)
        self._last_warnings = warnings


class LiveView(Lines):
    """A view in which the lines scroll above a table of the loops."""

    def __init__(self, repo: Repository) -> None:
        from rich.live import Live

        from loopstate.cli import terminal

        super().__init__(repo, wants_json=False)
        self._live = Live(console=terminal.console(), auto_refresh=False)

    def __enter__(self) -> LiveView:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._live.stop()

    def write(self, text: str, file: TextIO | None = None) -> None:
        from loopstate.cli import terminal

        with contextlib.suppress(OSError):  # the terminal of a disowned daemon may close
            self._live.console.print(terminal.text(text))

    def passed(self, situation: Situation) -> None:
        from loopstate.cli.commands.status import loop_table
        from loopstate.status.loop_status import loop_statuses

        super().passed(situation)
        loops = loop_statuses(situation)
        table = loop_table(loops, situation.now, situation.tz)
        with contextlib.suppress(OSError):
            self._live.update(table, refresh=True)
