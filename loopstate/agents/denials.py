"""The commands that an agent's own permission checks have denied it."""

from __future__ import annotations

from loopstate.agents.readings import CommandAsked, CommandDenied
from loopstate.model import allow
from loopstate.model.secrets import scrubbed

_REMEMBERED = 200
_LONGEST_LINE = 2000
_MOST_STARTS = 8
_LONGEST_START = 80


class Denials:
    def __init__(self) -> None:
        self._asked: dict[str, str] = {}  # by the call's id, with the newest last
        self._denied: list[CommandDenied] = []

    def take(self, reading: CommandAsked | CommandDenied) -> None:
        if isinstance(reading, CommandAsked):
            self._asked[reading.id] = reading.line[:_LONGEST_LINE]
            if len(self._asked) > _REMEMBERED:
                del self._asked[next(iter(self._asked))]
            return
        line = reading.line[:_LONGEST_LINE] or self._asked.pop(reading.id, "")
        is_new = all(reading.id != each.id for each in self._denied)
        if line and is_new and len(self._denied) < _REMEMBERED:
            self._denied.append(reading.but(line=line))

    def lines(self, allowed: list[str]) -> list[str]:
        """List the denied shell lines. An allowed one that only seems denied has merely failed."""
        return [
            each.line
            for each in self._denied
            if each.is_sure or allow.starts_in(each.line, allowed)
        ]

    def starts(self, allowed: list[str]) -> list[str]:
        """List the entries that `allow` lacks for them."""
        found = []
        for line in self.lines(allowed):
            for start in allow.starts_in(line, allowed):
                is_fit = scrubbed(start) == start and len(start) <= _LONGEST_START
                found.append(start if is_fit else scrubbed(start.split()[0])[:_LONGEST_START])
        return [start for start in dict.fromkeys(found) if allow.is_plain(start)][:_MOST_STARTS]
