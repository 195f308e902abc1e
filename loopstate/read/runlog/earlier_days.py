"""What the log says was spent on each day before today, for the caps of a week or a month.

A day is parsed once. Its sums are cached with a digest of the blocks that it lies in, so they are
made anew only if those blocks change.
"""

from __future__ import annotations

from datetime import tzinfo

from loopstate.model.clock import day_start
from loopstate.model.history import History
from loopstate.model.record import Record
from loopstate.model.spend import ALL, ByLoop, day_key
from loopstate.read.runlog.open_log import OpenLog


class LoggedDay(Record):
    digest: str
    spend: ByLoop
    gated: ByLoop  # of that spend


def logged_days(
    log: OpenLog, start: float, end: float, tz: tzinfo, known: dict[str, LoggedDay]
) -> dict[str, LoggedDay]:
    """Add up each day from `start` to `end`, unless `known` has it as the log still does."""
    days = {}
    while start < end:
        following = day_start(start, tz, days_later=1)
        digest = log.digest_of(start, following)
        day = known.get(day_key(start))
        if not day or day.digest != digest:
            day = _added_up(log, History(start, following, attempts_since=following), digest)
        days[day_key(start)] = day
        start = following
    return days


def _added_up(log: OpenLog, day: History, digest: str) -> LoggedDay:
    # Whole blocks, since an agent's entry may belong to a run that began the day before.
    for block in log.index.blocks(day.day_start, day.day_end):
        for run in log.runs_in(block):
            day.add(run)
    spend = {loop: each for loop, each in day.today.items() if loop != ALL}
    return LoggedDay(digest, spend, {loop: day.gated(loop) for loop in spend})
