"""A command's output as lines for a person: agents' JSON in words, and the rest as it is."""

from __future__ import annotations

import json
import re

from loopstate.agents.adapter import all_adapters
from loopstate.agents.narration import Act, Told
from loopstate.agents.readings import mapping
from loopstate.model.wording import plural, printable

_TERMINAL_CODES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
_LABEL_WIDTH = 8
_BRIEF_LINES = 6
_BRIEF_WIDTH = 200
_LONGEST_ROW = 4 << 20  # bytes


class StreamText:
    """A reader that is fed bytes as they come, and gives the lines that they complete."""

    def __init__(self) -> None:
        self._unfinished = b""
        self._lost_its_start = False  # the unfinished line did
        self._has_rows = False
        self._fragments: list[str] = []
        self._last: Told | None = None
        self.last_words = ""  # of the agent itself

    def feed(self, data: bytes) -> list[str]:
        *whole, self._unfinished = (self._unfinished + data).split(b"\n")
        if len(self._unfinished) > _LONGEST_ROW:
            whole.append(self._unfinished)
            self._unfinished = b""
        lines = []
        for line in whole:
            lines += self._read(line.decode(errors="replace"))
        return lines

    def finish(self) -> list[str]:
        lines = self.feed(b"\n") if self._unfinished else []
        return lines + self._joined_fragments()

    def skip(self) -> list[str]:
        """Note that some output is missing here. Half a row of JSON would be only noise."""
        if self._has_rows:
            self._unfinished = b""
        lines = self.finish()
        self._lost_its_start = self._has_rows
        return lines

    def _read(self, line: str) -> list[str]:
        if self._lost_its_start:
            self._lost_its_start = False
            return []
        told = _told_in(line)
        if told is None:
            return [*self._joined_fragments(), _harmless(line)]
        self._has_rows = True
        lines = []
        for each in told:
            if each.is_fragment:
                self._fragments.append(each.words)
            else:
                lines += self._joined_fragments() + self._lines_of(each)
        return lines

    def _joined_fragments(self) -> list[str]:
        if not self._fragments:
            return []
        words, self._fragments = "".join(self._fragments), []
        return self._lines_of(Told(Act.SAYS, words))

    def _lines_of(self, told: Told) -> list[str]:
        words = told.words.strip()
        if not words:
            return []
        if told.act in (Act.SAYS, Act.CONCLUDES) and not told.by_subagent:
            self.last_words = words
        last, self._last = self._last, told
        is_an_echo = last is not None and last.words.strip() == words
        if is_an_echo and last and (told.act == Act.CONCLUDES or told.act == last.act == Act.ERROR):
            return []
        lines = words.split("\n")
        if told.act in (Act.CALLS, Act.GETS):
            lines = _in_brief(lines)
        label = Act.SAYS if told.act == Act.CONCLUDES else told.act
        margin = " " * _LABEL_WIDTH if told.by_subagent else ""
        labels = [f"{label}:", *[""] * (len(lines) - 1)]
        return [
            f"{margin}{each:<{_LABEL_WIDTH}}{_harmless(line)}".rstrip()
            for each, line in zip(labels, lines, strict=True)
        ]


def _told_in(line: str) -> list[Told] | None:
    """Narrate a line. Return None unless it is an agent's row, or a list of them."""
    if not line.startswith(("{", "[{")) or '"type"' not in line:
        return None
    try:
        value = json.loads(line)
        by_row = [_told_by(mapping(row)) for row in (value if isinstance(value, list) else [value])]
    except (ValueError, RecursionError):
        return None
    if all(told is None for told in by_row):
        return None
    return [each for told in by_row for each in told or []]


def _told_by(row: dict[str, object]) -> list[Told] | None:
    for adapter in all_adapters().values():
        told = adapter.narrate(row)
        if told is not None:
            return told
    return None


def _in_brief(lines: list[str]) -> list[str]:
    """Shorten lines to both their ends, since a command's verdict comes last."""
    half = _BRIEF_LINES // 2
    if len(lines) > _BRIEF_LINES + 1:
        lines = [*lines[:half], f"… {plural(len(lines) - 2 * half, 'line')} …", *lines[-half:]]
    return [line if len(line) <= _BRIEF_WIDTH else f"{line[:_BRIEF_WIDTH]}…" for line in lines]


def _harmless(line: str) -> str:
    """Make a line safe to print.

    Colours are dropped, and a line that was written over, as by a progress bar, is unrolled.
    """
    if line.isascii() and line.isprintable():
        return line
    return printable(re.sub(_TERMINAL_CODES, "", line).strip("\r").replace("\r", "\n"))
