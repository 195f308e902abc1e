"""One entry of the run log, as a Run."""

from __future__ import annotations

import re
from functools import lru_cache

from loopstate.model.policy import Policy
from loopstate.model.runs import Run
from loopstate.model.terms import TokenSource
from loopstate.read.values import quantities
from loopstate.read.values.instants import instant
from loopstate.read.values.outcomes import outcome_kind
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

UNNAMED = "unnamed"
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
_TEXT_FIELDS = (
    ("reason", "reason"), ("error", "error"), ("replaces", "replaces"),
    ("agent_run_id", "agent_entry_id"),
)  # fmt: skip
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


class NotARun(ValueError):
    """Its message says what is broken. With none, the entry is a format example."""


class EntryReader:
    def __init__(self, policy: Policy) -> None:
        self._timezone = policy.timezone
        self._resolve = lru_cache(maxsize=1024)(policy.resolve)
        self._sole = next(iter(policy.loops)) if len(policy.loops) == 1 else UNNAMED

    def run(self, entry: dict[str, Any], line: int, may_be_example: bool) -> Run:
        standard = entry.keys() <= _STANDARD
        if "run_id" not in entry:
            entry = {_snake(key): value for key, value in entry.items()}
        name = entry.get("pattern") or _first(entry, _NAME_KEYS)
        outcome = str(entry.get("outcome") or entry.get("result") or entry.get("status") or "")
        stamp, at = self._time(entry)
        if may_be_example and _is_placeholder(outcome, str(name)):
            raise NotARun
        if at is None:
            if any(mark in stamp.upper() for mark in ("YYYY", "<", "ISO", "...")):
                raise NotARun
            raise NotARun(
                f"its time {stamp!r} is missing or ambiguous; write it like 2026-06-09T14:02:00Z"
            )
        tokens = entry.get("tokens_estimate")
        if type(tokens) is not int or not 0 <= tokens < quantities.MAX_COUNT:
            tokens = _tokens(_first(entry, _TOKEN_KEYS))
        values = {
            "loop": self._resolve(str(name)) or UNNAMED if name else self._sole,
            "at": at,
            "outcome": outcome,
            "kind": outcome_kind(outcome),
            "tokens": tokens,
            "duration": _number(entry.get("duration_s"), quantities.MAX_DURATION),
            "line": line,
            "stamp": stamp,
        }
        run = Run(**values)  # type: ignore[arg-type]
        if not standard:
            self._details(run, entry)
        return run

    def _time(self, entry: dict[str, Any]) -> tuple[str, float | None]:
        for key in TIME_KEYS:
            value: Any = entry.get(key)
            if type(value) is str:
                if (at := instant(value, self._timezone)) is not None:
                    return value, at
            elif type(value) in (int, float) and key not in ("run_id", "id"):
                for seconds in (value, value / 1000):
                    if 1e9 < seconds < 4e9:
                        return str(value), seconds
        return str(_first(entry, TIME_KEYS) or ""), None

    def _details(self, run: Run, entry: dict[str, Any]) -> None:
        for key, field in _TEXT_FIELDS:
            if value := entry.get(key):
                setattr(run, field, str(value))
        if entry.get("tokens_source") == TokenSource.ESTIMATE:
            run.token_source = TokenSource.ESTIMATE
        elif entry.get("tokens_source"):
            run.token_source = TokenSource.MEASURED
        ours = "lease" in entry and "reason" in entry and type(entry.get("id")) is str
        if ours:
            run.id, run.stamp = entry["id"], ""
            run.lease = entry["lease"] if type(entry["lease"]) is int else None
            run.paths = _texts(entry.get("paths"))
            run.targets = [t for t in _texts(entry.get("acting_on")) if t not in run.paths]
            run.blocked_by = _texts(entry.get("blocked_by"))
            for key in ("claims_changed", "own_pause"):
                if entry.get(key):
                    setattr(run, key, True)
            for key in ("slot", "retry_at"):
                if key in entry:
                    setattr(run, key, instant(str(entry[key])))
        else:
            named = [
                text
                for key in ("acting_on", "target", "branch", "pr")
                for text in _texts(entry.get(key))
            ]
            for claim in map(_written, named):
                run.targets += [target for target in claim[0] if target not in run.targets]
                run.paths += claim[1]
        if "cost_usd" in entry:
            run.cost = _number(entry["cost_usd"], 1e9)


@lru_cache(maxsize=4096)
def _written(text: str) -> tuple[list[str], list[str]]:
    from loopstate.read.values.targets import written

    claim = written(text[:2000])
    return claim.targets, claim.paths


def _is_placeholder(*values: str) -> bool:
    """`no-op | escalated`, or `<pattern>`."""
    return any(
        "|" in value or value[:1] + value[-1:] == "<>"
        for value in values
        if not re.search(r"[^\w <>|.-]", value)
    )


def _snake(key: str) -> str:
    spaced = (
        key
        if key.islower() or key.isupper()
        else "".join("_" + c if c.isupper() else c for c in key)
    )
    return "_".join(spaced.lower().replace("_", " ").split())


def _first(entry: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((entry[key] for key in keys if entry.get(key) is not None), None)


def _texts(value: object) -> list[str]:
    return [
        str(item)
        for item in (value if isinstance(value, list) else [value])
        if type(item) in (str, int)
    ]


def _number(value: Any, limit: float) -> float | None:
    return value if type(value) in (int, float) and 0 <= value <= limit else None


def _tokens(value: Any) -> int | None:
    if isinstance(value, dict):
        parts = (
            [value["total"]]
            if "total" in value
            else [v for k, v in value.items() if "read" not in k]
        )
        value = sum(part for part in parts if type(part) is int)
    if isinstance(value, str):
        return quantities.count(value)
    number = _number(value, quantities.MAX_COUNT)
    return None if number is None else round(number)
