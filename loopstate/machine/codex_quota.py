"""The quota that Codex notes in its sessions' files, whether a loop or a person was at work."""

from __future__ import annotations

import contextlib
import json
import os
from datetime import UTC, datetime

from loopstate.model.clock import DAY, MINUTE, local
from loopstate.model.machine import Quota
from loopstate.model.terms import AgentName
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_DAYS = 8  # a file is under the day on which its session began
_FILES = 10  # the newest, since a session with an API key has no reading
_TAIL = 1 << 18  # bytes
_NAMES = {300: "5-hour", 1440: "daily", 10080: "weekly", 43200: "monthly"}  # by minutes
_LONGEST_WINDOW = 32 * DAY
# The rows are another program's, so any type may be wrong.
_ODD_ROW = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def stored(now: float) -> list[Quota]:
    """Find the latest reading of each window."""
    found: list[Quota] = []
    for changed_at, path in _newest_files(now):
        if found and changed_at < found[0].seen_at:
            break
        with contextlib.suppress(OSError):
            readings = _last_readings(path)
            if readings and (not found or readings[0].seen_at > found[0].seen_at):
                found = readings
    return found


def _newest_files(now: float) -> list[tuple[float, str]]:
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    found = []
    for days in range(-1, _DAYS + 1):
        folder = f"{home}/sessions/{local(now - days * DAY, UTC):%Y/%m/%d}"
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            found += [(each.stat().st_mtime, each.path) for each in entries if each.is_file()]
    return sorted(found, reverse=True)[:_FILES]


def _last_readings(path: str) -> list[Quota]:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TAIL))
        lines = [line for line in file.read().splitlines() if b'"used_percent"' in line]
    for line in reversed(lines):
        with contextlib.suppress(*_ODD_ROW):
            readings = _readings_in(json.loads(line))
            if readings:
                return readings
    return []


def _readings_in(row: dict[str, Any]) -> list[Quota]:
    limits = row["payload"]["rate_limits"]
    if limits.get("limit_id") not in (None, "codex"):  # one model's own allowance
        return []
    at = datetime.fromisoformat(row["timestamp"]).timestamp()
    readings = []
    for window in filter(None, (limits.get("primary"), limits.get("secondary"))):
        minutes = int(window["window_minutes"])  # either of the two can be the week
        resets_at = window.get("resets_at") or at + window.get(
            "resets_in_seconds", minutes * MINUTE
        )
        name = _NAMES.get(round(minutes, -1), f"{minutes}-minute")
        used = float(window["used_percent"])
        if 0 <= used <= 1000:
            ends = min(at + _LONGEST_WINDOW, float(resets_at))
            readings.append(Quota(AgentName.CODEX, name, used, ends, at))
    return readings
