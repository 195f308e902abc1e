"""Which of the log's entries make up a day's History.

They are all of the day's own and, of the 35 days before it, each loop's newest few. So a new day
costs a few blocks, however many entries those days have.
"""

from __future__ import annotations

import math

from loopstate.model.history import History
from loopstate.read.runlog.open_log import OpenLog

_LINES_PER_RUN = 2  # a late result is a second line


def fill(history: History, log: OpenLog) -> None:
    start = _first_time_that_counts(history, log)
    every_series = set(log.index.letters.values())
    for run in log.newest(_LINES_PER_RUN * history.keep, every_series, history.horizon, start):
        history.add(run)
    for runs in log.between(start, math.inf):
        for run in runs:
            history.add(run)
    history.note_damage(log.index.problems)


def _first_time_that_counts(history: History, log: OpenLog) -> float:
    """From then on, each entry does: midnight, or the first attempt that a decision must see."""
    start = history.day_start
    for block in log.index.blocks(history.attempts_since, start):
        if block.may_have_targets and block.oldest < start:
            for run in log.runs_in(block):
                if run.targets and run.end >= history.attempts_since and run.at >= history.horizon:
                    start = min(start, run.at)
    return start
