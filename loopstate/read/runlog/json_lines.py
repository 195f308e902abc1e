"""Decode lines that each hold one JSON value."""

from __future__ import annotations

import json

from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_WORTH_MSGSPEC = 10_000  # lines: it is three times as fast as json, but takes 20 ms to import

lenient_json = json.JSONDecoder(strict=False)


class LineDecoder:
    def __init__(self) -> None:
        self._lines_so_far = 0

    def values(self, lines: list[str]) -> list[Any]:
        """Raises a ValueError or a RecursionError if a line holds anything else."""
        self._lines_so_far += len(lines)
        if self._lines_so_far >= _WORTH_MSGSPEC:
            import msgspec

            try:
                return list(map(msgspec.json.decode, lines))
            except msgspec.DecodeError:
                pass  # json allows more, such as NaN, or a tab within a string
        return list(map(lenient_json.decode, lines))
