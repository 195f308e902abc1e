"""Decode lines that each hold one JSON value."""

from __future__ import annotations

import json

from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_WORTH_MSGSPEC = 1 << 20  # bytes: it is four times as fast as json, but takes 10 ms to import

lenient_json = json.JSONDecoder(strict=False)


class LineDecoder:
    def __init__(self) -> None:
        self._workload = 0  # bytes

    def expect(self, size: int) -> None:
        self._workload += size

    def values(self, lines: list[str]) -> list[Any]:
        """Raises a ValueError or a RecursionError if a line holds anything else."""
        if self._workload < _WORTH_MSGSPEC:
            self._workload += sum(map(len, lines))
            return list(map(lenient_json.decode, lines))
        import msgspec

        try:
            return list(map(msgspec.json.decode, lines))
        except msgspec.DecodeError:  # json allows more, such as NaN, or a tab within a string
            return list(map(lenient_json.decode, lines))
