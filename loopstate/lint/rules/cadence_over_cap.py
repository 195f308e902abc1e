"""A cadence needs more runs a day than the loop's cap allows.

The loop stops partway through each day.
"""

import re
from collections import Counter

from loopstate.decide.starts import USUAL_WEEK, start_minutes
from loopstate.lint.examples import budget
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.clock import DAY, MINUTE, day_start
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
_LOOP = {"LOOP.md": "- CI Sweeper: /loop 15m\n"}
BEFORE = _LOOP | budget("CI Sweeper | 24 | 1M")
AFTER = _LOOP | budget("CI Sweeper | 96 | 1M")


def check(c: Context) -> Findings:
    for loop in c.loops:
        # A range such as 10–15m leaves the pace open, and unknown hours may be few.
        vague = re.search(r"\d\w* ?[–~-] ?\d+ ?[mhd]|\bor\b", loop.cadence_text) or (
            loop.window_name and not loop.active_hours
        )
        if loop.max_runs_per_day is None or not loop.cadence or vague:
            continue
        start = day_start(USUAL_WEEK, c.s.tz)
        days = Counter(
            (minute * MINUTE - start) // DAY for minute in start_minutes(loop, c.s.policy, start)
        )
        runs = (
            max(days.values(), default=0)
            if loop.cadence.every >= MINUTE
            else DAY // loop.cadence.every
        )
        if runs > loop.max_runs_per_day:
            message = (
                f"{loop.id}'s cadence has {runs} slots a day, but its cap is "
                f"{loop.max_runs_per_day} runs"
            )
            yield Finding(
                loop.place("cadence"), message, [(loop.place("max_runs_per_day"), "the cap")]
            )
