"""Token use and cost, from Claude Code's and Codex's JSON output, in constant memory."""

from __future__ import annotations

import json
import re
from collections import Counter
from enum import StrEnum
from typing import Any

from loopstate.model.record import Record

_WINDOW = 2**20  # of a longer line or output only the end is kept, which is where the totals are
_MAX_MESSAGES = 256
_MICRO = 1_000_000
# Greater figures than these are nonsense, and are ignored.
_MAX_TOKENS = 10**13
_MAX_USD = 10**9
_CUES = (b'sage"', b'"turn.', b'"thread.started"')  # `sage"` ends both "usage" and "modelUsage"


class TokenClass(StrEnum):
    INPUT = "input"
    OUTPUT = "output"
    CACHE_CREATION = "cache_creation"
    CACHE_READ = "cache_read"


_MODEL_KEYS = {
    "inputTokens": TokenClass.INPUT,
    "outputTokens": TokenClass.OUTPUT,
    "cacheCreationInputTokens": TokenClass.CACHE_CREATION,
    "cacheReadInputTokens": TokenClass.CACHE_READ,
}
_MESSAGE_KEYS = {
    "input_tokens": TokenClass.INPUT,
    "output_tokens": TokenClass.OUTPUT,
    "cache_creation_input_tokens": TokenClass.CACHE_CREATION,
    "cache_read_input_tokens": TokenClass.CACHE_READ,
}
_CODEX_KEYS = _MESSAGE_KEYS | {"cached_input_tokens": TokenClass.CACHE_READ}


class Bill(Record):
    tokens: Counter[TokenClass]
    micro_usd: int = 0  # whole numbers add up exactly

    def plus(self, other: Bill) -> Bill:
        return Bill(self.tokens + other.tokens, self.micro_usd + other.micro_usd)


class Usage:
    def __init__(self) -> None:
        self._unfinished_line = b""
        self._tail = b""
        self._session: object = None
        self._ended_sessions = Bill(Counter())  # a script may start several
        self._session_total = Bill(Counter())  # this session's last cumulative figure
        self._streamed: Counter[TokenClass] = Counter()  # its messages since then
        self._messages: dict[str, Counter[TokenClass]] = {}  # the newest, by id
        self.complete = False  # a final figure covers all that was seen
        self.counted = 0  # every class but cache reads, which can be 97% of all tokens

    @property
    def classes(self) -> dict[TokenClass, int]:
        return dict(self._ended_sessions.tokens + self._session_total.tokens + self._streamed)

    @property
    def cost(self) -> float | None:
        micro_usd = self._ended_sessions.micro_usd + self._session_total.micro_usd
        if not micro_usd:
            return None
        return micro_usd / _MICRO

    def feed(self, data: bytes) -> None:
        if len(self._tail) > 2 * _WINDOW:
            self._tail = self._tail[-_WINDOW:]
        self._tail += data
        *lines, rest = (self._unfinished_line + data).split(b"\n")
        self._unfinished_line = rest[-_WINDOW:]
        for line in lines:
            self._read_line(line)

    def close(self) -> None:
        self._read_line(self._unfinished_line)
        if not self.complete:
            self._search_tail()

    def _search_tail(self) -> None:
        """The result may be indented over many lines, or end a line that was too long."""
        text = self._tail.decode(errors="replace")
        keys = list(re.finditer(r'(?<!\\)"modelUsage":\s*', text))
        if not keys:
            return
        try:
            models, _ = json.JSONDecoder().raw_decode(text, keys[-1].end())
        except (ValueError, RecursionError):
            return
        self._read_event({"type": "result", "modelUsage": models})

    def _read_line(self, line: bytes) -> None:
        if not any(cue in line for cue in _CUES):
            return
        try:
            events = json.loads(line)
        except (ValueError, RecursionError):
            return
        if not isinstance(events, list):
            events = [events]
        for event in events:
            self._read_event(_mapping(event))

    def _read_event(self, event: dict[str, Any]) -> None:
        self._follow_session(event)
        kind = event.get("type")
        if kind == "result":
            self._settle(_claude_total(event))
        elif kind == "assistant":
            self._stream(_mapping(event.get("message")))
        elif kind == "turn.completed":
            self._settle(_codex_total(event))
        elif kind in ("turn.started", "turn.failed"):
            self.complete = False
        classes = self.classes
        self.counted = sum(classes.values()) - classes.get(TokenClass.CACHE_READ, 0)

    def _follow_session(self, event: dict[str, Any]) -> None:
        """Each session's figures start at nothing, so the last one's must be set aside."""
        kind = event.get("type")
        if kind not in ("result", "assistant", "thread.started"):
            return
        session = event.get("session_id") or event.get("thread_id")
        if not session or session == self._session:
            return
        if self.complete or kind == "thread.started":
            self._ended_sessions = self._ended_sessions.plus(self._session_total)
            self._session_total = Bill(Counter())
        self._session = session

    def _settle(self, total: Bill | None) -> None:
        if total is not None:
            self._session_total = total
            self._streamed = Counter()
            self.complete = True

    def _stream(self, message: dict[str, Any]) -> None:
        """One message comes in several events, each with the message's usage so far."""
        if not message.get("usage"):
            return
        self.complete = False
        so_far = _tokens(_mapping(message["usage"]), _MESSAGE_KEYS)
        if not message.get("id"):
            self._streamed += so_far
            return
        message_id = str(message["id"])
        known = self._messages.pop(message_id, Counter())
        self._streamed += so_far - known
        self._messages[message_id] = so_far | known  # the greater count of each class
        if len(self._messages) > _MAX_MESSAGES:
            oldest = next(iter(self._messages))
            del self._messages[oldest]


def _claude_total(result: dict[str, Any]) -> Bill | None:
    models = [_mapping(model) for model in _mapping(result.get("modelUsage")).values()]
    if models:
        tokens: Counter[TokenClass] = Counter()
        for model in models:
            tokens += _tokens(model, _MODEL_KEYS)
        return Bill(tokens, _micro_usd([model.get("costUSD") for model in models]))
    # `usage` leaves out subagents, so it serves only when there is nothing else.
    usage = _mapping(result.get("usage"))
    if usage:
        return Bill(_tokens(usage, _MESSAGE_KEYS), _micro_usd([result.get("total_cost_usd")]))
    return None


def _codex_total(turn: dict[str, Any]) -> Bill | None:
    usage = _mapping(turn.get("usage"))
    if not usage:
        return None
    tokens = _tokens(usage, _CODEX_KEYS)
    # Codex counts its cache reads in its input too.
    tokens[TokenClass.INPUT] = max(0, tokens[TokenClass.INPUT] - tokens[TokenClass.CACHE_READ])
    return Bill(tokens)


def _mapping(value: object) -> dict[str, Any]:
    """The output is another program's, so any value may have another type than it should."""
    if isinstance(value, dict):
        return value
    return {}


def _tokens(usage: dict[str, Any], keys: dict[str, TokenClass]) -> Counter[TokenClass]:
    tokens: Counter[TokenClass] = Counter()
    for key, count in usage.items():
        if key in keys and type(count) is int and 0 < count < _MAX_TOKENS:
            tokens[keys[key]] = count
    return tokens


def _micro_usd(costs: list[object]) -> int:
    usd = sum(cost for cost in costs if isinstance(cost, int | float) and 0 < cost < _MAX_USD)
    return round(usd * _MICRO)
