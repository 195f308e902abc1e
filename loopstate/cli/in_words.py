"""A running command's output for a terminal: agents' JSON in words, and the rest untouched."""

from __future__ import annotations

import io

from loopstate.agents.stream_text import StreamText
from loopstate.system.child import Sink


class InWords:
    """A sink that holds back only a line that may be JSON, so progress bars and colours work."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._text = StreamText()
        self._starts_a_line = True
        self._may_be_a_row = False

    def __call__(self, data: bytes) -> None:
        for piece in io.BytesIO(data):
            if self._starts_a_line:
                self._may_be_a_row = piece.startswith((b"{", b"[{"))
            self._starts_a_line = piece.endswith(b"\n")
            if self._may_be_a_row:
                self._show(self._text.feed(piece))
            else:
                self.flush()
                self._sink(piece)

    def flush(self) -> None:
        self._show(self._text.finish())

    def _show(self, lines: list[str]) -> None:
        if lines:
            self._sink("".join(f"{line}\n" for line in lines).encode(errors="replace"))
