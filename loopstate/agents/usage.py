"""Token use and cost, from Claude Code's and Codex's JSON output, in constant memory."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any

_WINDOW = 1 << 20  # of a longer line or output only the end is kept, which is where the totals are
_RESULT = {
    "inputTokens": "input", "outputTokens": "output",
    "cacheCreationInputTokens": "cache_creation", "cacheReadInputTokens": "cache_read",
}  # fmt: skip
_MESSAGE = {
    "input_tokens": "input", "output_tokens": "output",
    "cache_creation_input_tokens": "cache_creation", "cache_read_input_tokens": "cache_read",
}  # fmt: skip


class Usage:
    def __init__(self) -> None:
        self._line = self._tail = b""
        self._earlier: Counter[str] = (
            Counter()
        )  # sessions that have ended: a script may start several
        self._total: Counter[str] = Counter()  # this session's last cumulative figure
        self._streamed: Counter[str] = Counter()  # its messages since then
        self._messages: dict[str, Counter[str]] = {}
        self._session: object = None
        self.complete = False  # a final figure covers all that was seen
        self.counted = 0  # every class but cache reads, which can be 97% of all tokens

    @property
    def classes(self) -> dict[str, int]:
        return {
            k: n
            for k, n in (self._earlier + self._total + self._streamed).items()
            if k != "micro_usd"
        }

    @property
    def cost(self) -> float | None:
        return (self._earlier + self._total)["micro_usd"] / 1e6 or None

    def feed(self, data: bytes) -> None:
        self._tail = (
            self._tail[-_WINDOW:] + data if len(self._tail) > 2 * _WINDOW else self._tail + data
        )
        *lines, rest = (self._line + data).split(b"\n")
        self._line = rest[-_WINDOW:]
        for line in lines:
            self._read(line)

    def close(self) -> None:
        self._read(self._line)
        if not self.complete:  # the result may be indented, or end a line that was too long
            text = self._tail.decode(errors="replace")
            for match in [*re.finditer(r'(?<!\\)"modelUsage":\s*', text)][-1:]:
                try:
                    models = json.JSONDecoder().raw_decode(text, match.end())[0]
                except (ValueError, RecursionError):
                    return
                self._event({"type": "result", "modelUsage": models})

    def _read(self, line: bytes) -> None:
        if b'sage"' in line or b'"turn.' in line or b'"thread.started"' in line:
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                return
            for event in value if isinstance(value, list) else [value]:
                self._event(_mapping(event))

    def _event(self, event: dict[str, Any]) -> None:
        kind, usage = event.get("type"), _mapping(event.get("usage"))
        session = event.get("session_id") or event.get("thread_id")
        if (
            session
            and session != self._session
            and kind in ("result", "assistant", "thread.started")
        ):
            if self.complete or kind == "thread.started":
                self._earlier, self._total = self._earlier + self._total, Counter()
            self._session = session
        if kind == "result" and ((models := _mapping(event.get("modelUsage"))) or usage):
            # `usage` leaves out subagents, so it serves only when there is nothing else.
            parts = [_counts(_mapping(model), _RESULT) for model in models.values()] or [
                _counts(usage, _MESSAGE)
            ]
            costs = [_mapping(model).get("costUSD") for model in models.values()] or [
                event.get("total_cost_usd")
            ]
            micro_usd = round(
                1e6 * sum(c for c in costs if isinstance(c, int | float) and 0 < c < 1e9)
            )
            self._settle(sum(parts, Counter(micro_usd=micro_usd)))
        elif kind == "turn.completed" and usage:
            total = _counts(usage, {**_MESSAGE, "cached_input_tokens": "cache_read"})
            total["input"] = max(0, total["input"] - total["cache_read"])
            self._settle(total)
        elif kind in ("turn.started", "turn.failed"):
            self.complete = False
        elif kind == "assistant" and (message := _mapping(event.get("message"))).get("usage"):
            # One message comes in several events, each with the message's usage so far.
            id, counts = (
                str(message.get("id") or object()),
                _counts(_mapping(message["usage"]), _MESSAGE),
            )
            self._streamed += counts - (known := self._messages.pop(id, Counter()))
            if message.get("id"):
                self._messages[id] = counts | known
            if len(self._messages) > 256:
                del self._messages[next(iter(self._messages))]
            self.complete = False
        self.counted = sum(n for name, n in self.classes.items() if name != "cache_read")

    def _settle(self, total: Counter[str]) -> None:
        self._total, self._streamed, self.complete = total, Counter(), True


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _counts(usage: dict[str, Any], names: dict[str, str]) -> Counter[str]:
    return Counter(
        {names[k]: n for k, n in usage.items() if k in names and type(n) is int and 0 < n < 10**13}
    )
