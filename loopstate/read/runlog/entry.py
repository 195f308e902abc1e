"""One entry of the run log, as a Run."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from itertools import repeat

from loopstate.model.failures import Cause
from loopstate.model.format_1 import kind_apart
from loopstate.model.policy import Policy
from loopstate.model.runs import AT_LINE, MAX_USD, Run
from loopstate.model.terms import Outcome, TokenSource
from loopstate.read.values import quantities
from loopstate.read.values.instants import instant
from loopstate.read.values.outcomes import outcome_kind
from loopstate.read.values.quantities import MAX_COUNT, MAX_DURATION
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

    from loopstate.model.claims import Claim

UNNAMED = "unnamed"
_DATE_LENGTH = len("2026-06-09")
TIME_KEYS = ("run_id", "started_at", "timestamp", "ts", "time", "date", "finished_at", "id")
_NAME_KEYS = ("pattern", "loop", "loop_id", "loop_name", "name")
_TOKEN_KEYS = (
    "tokens_estimate",
    "tokens",
    "tokens_used",
    "total_tokens",
    "tokens_est",
    "token_estimate",
)
_SOURCES = {source.value: source for source in TokenSource}
_STANDARD = frozenset(
    (
        "run_id",
        "pattern",
        "duration_s",
        "items_found",
        "actions_taken",
        "escalations",
        "tokens_estimate",
        "outcome",
    )
)

_WORTH_MSGSPEC = 1 << 20  # bytes: it is four times as fast as json, but takes 10 ms to import

lenient_json = json.JSONDecoder(strict=False)


class NotARun(ValueError):
    """An entry that is no run.

    Its message says what is broken. With none, the entry is a format example.
    """


class EntryReader:
    def __init__(self, policy: Policy) -> None:
        self.timezone = policy.timezone
        self._policy = policy
        self._loop = lru_cache(maxsize=1024)(self._loop_named)
        self.decoder = LineDecoder()
        self._sole = UNNAMED
        if len(policy.loops) == 1:
            self._sole = next(iter(policy.loops))

    def runs(self, lines: list[str], numbers: list[int], may_be_example: bool) -> list[Run]:
        """Read each line as a run.

        Raises a ValueError or a RecursionError unless each is one entry.
        """
        entries = self.decoder.values(lines)
        if set(map(type, entries)) - {dict}:
            raise NotARun
        return list(map(self.run, entries, numbers, repeat(may_be_example)))

    def run(self, entry: dict[str, Any], line: int, may_be_example: bool) -> Run:
        """Read one entry as a run.

        Each step first tries the standard spelling, since a long log pays for every call.
        """
        is_standard = _STANDARD.issuperset(entry)
        if "run_id" not in entry:
            entry = {_snake(key): value for key, value in entry.items()}
        name = str(entry.get("pattern") or _first(entry, _NAME_KEYS) or "")
        outcome = str(entry.get("outcome") or entry.get("result") or entry.get("status") or "")
        if may_be_example and (_is_placeholder(outcome) or _is_placeholder(name)):
            raise NotARun
        stamp: Any = entry.get("run_id")
        at = None
        if type(stamp) is str:
            at = instant(stamp, self.timezone)
        if at is None:
            stamp, at = self._time(entry)
        if len(stamp) <= _DATE_LENGTH and not stamp.isdecimal():
            stamp = f"{stamp}{AT_LINE}{line}"  # each of that day's entries has that date
        tokens = entry.get("tokens_estimate")
        if type(tokens) is not int or not 0 <= tokens < MAX_COUNT:
            tokens = _tokens(_first(entry, _TOKEN_KEYS))
        duration = entry.get("duration_s")
        if type(duration) is not int or not 0 <= duration <= MAX_DURATION:
            duration = _number(duration, MAX_DURATION)
        run = object.__new__(Run)  # a Record's own checks would take as long as all the rest
        run.targets = []
        run.paths = []
        run.blocked_by = []
        run.denied = []
        run.loop = self._loop(name, "lease" in entry)
        run.at = at
        run.outcome = outcome
        run.kind = outcome_kind(outcome)
        run.tokens = tokens
        run.duration = duration
        run.line = line
        run.stamp = stamp
        if not is_standard:
            _add_details(run, entry)
        return run

    def _loop_named(self, name: str, is_ours: bool) -> str:
        """Find the loop that an entry names.

        Our own lines have exact names, some of which are those of a lock's owners.
        """
        if not name:
            return self._sole
        if is_ours:
            return self._policy.resolve(name) or UNNAMED
        return self._policy.resolve_loosely(name) or UNNAMED

    def _time(self, entry: dict[str, Any]) -> tuple[str, float]:
        """Read an entry's time, as it is written, and as an instant."""
        for key in TIME_KEYS:
            value: Any = entry.get(key)
            if type(value) is str:
                at = instant(value, self.timezone)
                if at is not None:
                    return value, at
            elif type(value) in (int, float) and key not in ("run_id", "id"):
                for per_second in (1, 1000):
                    if 1e9 * per_second < value < 4e9 * per_second:
                        return str(value), value / per_second
        stamp = str(_first(entry, TIME_KEYS) or "")
        if any(mark in stamp.upper() for mark in ("YYYY", "<", "ISO", "...")):
            raise NotARun
        raise NotARun(
            f"its time {stamp!r} is missing or ambiguous; write it like 2026-06-09T14:02:00Z"
        )


def is_entry(entry: dict[str, Any]) -> bool:
    """Tell whether an object was meant as a run, and is not some JSON that a note quotes."""
    keys = {_snake(key) for key in entry}
    return not keys.isdisjoint((*_STANDARD, *_TOKEN_KEYS, "loop", "loop_id", "timestamp", "date"))


def is_blank_form(entry: dict[str, Any]) -> bool:
    """Tell whether an entry is a blank form: midnight, and nothing but zeros."""
    numbers = [value for value in entry.values() if type(value) in (int, float)]
    return "T00:00:00" in str(entry.get("run_id")) and bool(numbers) and not any(numbers)


def _add_details(run: Run, entry: dict[str, Any]) -> None:
    run.reason = str(entry.get("reason") or "")
    run.error = str(entry.get("error") or "")
    run.replaces = str(entry.get("replaces") or "")
    run.agent_entry_id = str(entry.get("agent_run_id") or "")
    source = entry.get("tokens_source")
    if source:
        run.token_source = _SOURCES.get(str(source), TokenSource.MEASURED)
    if "lease" in entry and "reason" in entry and type(entry.get("id")) is str:
        _add_our_details(run, entry)
    else:
        _add_claims(run, entry)
    if "cost_usd" in entry:
        run.cost = _number(entry["cost_usd"], MAX_USD)


def _add_our_details(run: Run, entry: dict[str, Any]) -> None:
    run.id = entry["id"]
    run.stamp = ""
    if type(entry["lease"]) is int:
        run.lease = entry["lease"]
    if "paths" in entry:
        run.paths = _texts(entry["paths"])
    if entry.get("acting_on"):
        run.targets = [each for each in _texts(entry["acting_on"]) if each not in run.paths]
    if "blocked_by" in entry:
        run.blocked_by = _texts(entry["blocked_by"])
    if entry.get("claims_changed"):
        run.claims_changed = True
    if entry.get("try"):
        run.is_try = True
    if entry.get("own_pause"):
        run.own_pause = True
    if "slot" in entry:
        run.slot = instant(str(entry["slot"]))
    if "retry_at" in entry:
        run.retry_at = instant(str(entry["retry_at"]))
    _add_ending(run, entry)


def _add_claims(run: Run, entry: dict[str, Any]) -> None:
    for key in ("acting_on", "target", "branch", "pr"):
        if key not in entry:
            continue
        for text in _texts(entry[key]):
            claim = _written(text)
            run.targets += [target for target in claim.targets if target not in run.targets]
            run.paths += claim.paths


def _add_ending(run: Run, entry: dict[str, Any]) -> None:
    run.agent = str(entry.get("agent") or "")
    if "exit_code" in entry:
        run.supervised = True
    if run.error:
        run.error, old_kind = kind_apart(run.error)
        run.error_kind = str(entry.get("error_kind") or old_kind)
    if "cause" in entry and entry["cause"] in list(Cause):
        run.cause = Cause(entry["cause"])
        if run.outcome == Outcome.RATE_LIMITED:
            run.kind = Outcome.RATE_LIMITED
    if "changed" in entry:
        run.changed = _texts(entry["changed"])
    if "denied" in entry:
        run.denied = _texts(entry["denied"])


@lru_cache(maxsize=4096)
def _written(text: str) -> Claim:
    from loopstate.read.values.targets import written

    return written(text[:2000])


def _is_placeholder(value: str) -> bool:
    """Tell whether a value is a placeholder: `no-op | escalated`, or `<pattern>`."""
    is_marked = "|" in value or (value.startswith("<") and value.endswith(">"))
    return is_marked and not re.search(r"[^\w <>|.-]", value)


def _snake(key: str) -> str:
    if not (key.islower() or key.isupper()):
        key = "".join(f"_{letter}" if letter.isupper() else letter for letter in key)
    return "_".join(key.lower().replace("_", " ").split())


def _first(entry: dict[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        if entry.get(key) is not None:
            return entry[key]
    return None


def _texts(value: object) -> list[str]:
    items = [value]
    if isinstance(value, list):
        items = value
    return [str(item) for item in items if type(item) in (str, int)]


def _number(value: Any, limit: float) -> float | None:
    if type(value) in (int, float) and 0 <= value <= limit:
        number: float = value
        return number
    return None


def _tokens(value: Any) -> int | None:
    if isinstance(value, dict):
        value = _sum_of_classes(value)
    if isinstance(value, str):
        return quantities.count(value)
    number = _number(value, MAX_COUNT)
    if number is None:
        return None
    return round(number)


def _sum_of_classes(usage: dict[str, Any]) -> int:
    """Add up the classes of tokens. Tokens that were read from a cache are left out."""
    parts = [count for kind, count in usage.items() if "read" not in kind]
    if "total" in usage:
        parts = [usage["total"]]
    return sum(part for part in parts if type(part) is int)


class LineDecoder:
    def __init__(self) -> None:
        self._workload = 0  # bytes

    def expect(self, size: int) -> None:
        self._workload += size

    def values(self, lines: list[str]) -> list[Any]:
        """Decode each line as one JSON value.

        Raises a ValueError or a RecursionError if a line holds anything else.
        """
        if self._workload < _WORTH_MSGSPEC:
            self._workload += sum(map(len, lines))
            return list(map(lenient_json.decode, lines))
        import msgspec

        try:
            return list(map(msgspec.json.decode, lines))
        except msgspec.DecodeError:  # json allows more, such as NaN, or a tab within a string
            return list(map(lenient_json.decode, lines))
