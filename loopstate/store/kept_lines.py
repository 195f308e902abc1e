"""The log lines that the ledger keeps, so that nothing done to the checkout can lose one."""

from __future__ import annotations

from loopstate.model.clock import DAY, iso
from loopstate.store.log_lines import line_id
from loopstate.store.records import LINES, Records

KEPT_FOR = 30 * DAY
_PER_RECORD = 50  # so that a write carries a small record, however busy the day is


def add(records: Records, lines: list[str], now: float, count_before: int) -> bool:
    """Add lines to the newest record, and return whether that started a new one."""
    key = f"{_day_key(now)} {count_before // _PER_RECORD:08}"
    earlier = records.get(key) or []
    records.put(key, earlier + lines)
    return not earlier


def all_of(records: Records) -> list[str]:
    lines: list[str] = []
    for record in records.get_all(LINES):
        lines += record or []  # None if another process has dropped it since it was listed
    return lines


def forget(records: Records, ids: set[bytes]) -> None:
    if not ids:
        return
    for key in records.names(LINES):
        left = [line for line in records.get(key) if line_id(line) not in ids]
        records.put(key, left or None)


def forget_old(records: Records, now: float) -> None:
    oldest = _day_key(now - KEPT_FOR)
    for key in records.names(LINES):
        if key < oldest:
            records.put(key, None)


def _day_key(at: float) -> str:
    return LINES + iso(at)[:10]
