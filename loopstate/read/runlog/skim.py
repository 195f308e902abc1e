"""Outline a block of one-line entries without making their Runs, which is ten times as slow.

msgspec checks each line, and takes out the few fields that an outline rests on. What they mean
is still `EntryReader`'s to say: it is shown one line for each new combination of them.
A block with anything unusual in it is left to the scanner. Only a long log is worth the import.
"""

from __future__ import annotations

import json
from datetime import datetime, timedelta
from typing import Annotated, Any

import msgspec

from loopstate.read.runlog.entry import EntryReader, NotARun
from loopstate.read.runlog.index import Index, Outline
from loopstate.read.values.instants import instant
from loopstate.read.values.quantities import MAX_DURATION

_LONGEST_LINE = 4000  # a longer one may hold a number too large for `json`, which would refuse it
_CLOCK_CHANGE = timedelta(hours=2)  # how far it can put local times out of order
_Claimed = str | list[Any] | Annotated[int, msgspec.Meta(ge=1)] | None


class _Entry(msgspec.Struct, gc=False):
    run_id: str
    pattern: Annotated[str, msgspec.Meta(min_length=1)]
    outcome: Annotated[str, msgspec.Meta(min_length=1)]
    duration_s: Annotated[float, msgspec.Meta(ge=0, le=MAX_DURATION)] | None = None
    # Only the types of these three matter: they tell our own lines from others'.
    id: Any = msgspec.UNSET
    lease: Any = msgspec.UNSET
    reason: Any = msgspec.UNSET
    acting_on: _Claimed = None
    target: _Claimed = None
    branch: _Claimed = None
    pr: _Claimed = None


_decode = msgspec.json.Decoder(_Entry).decode


class Skimmer:
    def __init__(self, reader: EntryReader, index: Index) -> None:
        self._reader = reader
        self._index = index
        self._letters: dict[tuple[object, ...], str] = {}

    def outline(self, lines: list[bytes]) -> Outline | None:
        """Outline a block's lines. None unless each line is a sound entry."""
        if not lines or max(map(len, lines)) > _LONGEST_LINE:
            return None
        try:
            return self._outline(lines)
        except (msgspec.DecodeError, RecursionError, ValueError):
            return None

    def _outline(self, lines: list[bytes]) -> Outline:
        stamps, letters = [], []
        longest, may_have_targets = 0.0, False
        for line in lines:
            entry = _decode(line)
            stamps.append(entry.run_id)
            sort = (
                entry.pattern,
                entry.outcome,
                type(entry.id),
                type(entry.lease),
                type(entry.reason),
            )
            letters.append(self._letters.get(sort) or self._learn(sort, line))
            if entry.duration_s and entry.duration_s > longest:
                longest = entry.duration_s
            if entry.acting_on or entry.target or entry.branch or entry.pr:
                may_have_targets = True
        oldest, latest = self._span(stamps)
        return Outline(oldest, latest + longest, "".join(letters), may_have_targets, is_plain=True)

    def _learn(self, sort: tuple[object, ...], line: bytes) -> str:
        run = self._reader.run(json.loads(line), line=0, may_be_example=True)
        self._letters[sort] = self._index.letter_of(run)
        return self._letters[sort]

    def _span(self, stamps: list[str]) -> tuple[float, float]:
        times = []
        for stamp in _first_and_last(stamps):
            at = instant(stamp, self._reader.timezone)
            if at is None:
                raise NotARun
            times.append(at)
        return min(times), max(times)


def _first_and_last(stamps: list[str]) -> list[str]:
    """Pick the stamps that may be the first or the last.

    Unless each is an ISO time, that is all of them.
    """
    try:
        times = list(map(datetime.fromisoformat, stamps))
        in_order = sorted(times)
    except (ValueError, TypeError):  # times with and without an offset cannot be compared
        return stamps
    first, last = in_order[0], in_order[-1]
    if first.tzinfo:
        return [first.isoformat(), last.isoformat()]
    return [
        stamp
        for stamp, time in zip(stamps, times, strict=True)
        if time - first <= _CLOCK_CHANGE or last - time <= _CLOCK_CHANGE
    ]
