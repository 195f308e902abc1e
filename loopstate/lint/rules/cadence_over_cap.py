"""A cadence needs more runs a day than the loop's cap allows.

The loop stops partway through each day.
"""

import math
import re
from collections import Counter

from loopstate.decide.starts import USUAL_WEEK, start_minutes
from loopstate.lint.context import Context
from loopstate.lint.examples import budget
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.clock import DAY, MINUTE, day_start
from loopstate.model.policy import Loop, Policy
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
_LOOP = {"LOOP.md": "- CI Sweeper: /loop 15m\n"}
BEFORE = _LOOP | budget("CI Sweeper | 24 | 1M")
AFTER = _LOOP | budget("CI Sweeper | 96 | 1M")


def check(context: Context) -> Findings:
    for loop in context.loops:
        # With a `when`, a slot need not be a run.
        if loop.max_runs_per_day is None or loop.when or leaves_pace_open(loop):
            continue
        runs = _most_slots_in_a_day(loop, context.policy)
        if runs > loop.max_runs_per_day:
            message = (
                f"{loop.id}'s cadence has {runs} slots a day, but its cap is "
                f"{loop.max_runs_per_day} runs"
            )
            cap = Related(loop.place("max_runs_per_day"), "the cap")
            yield Finding(loop.place("cadence"), message, [cap])


def leaves_pace_open(loop: Loop) -> bool:
    """As a range such as 10–15m does, and hours that are not defined."""
    if loop.window_name and not loop.active_hours:
        return True
    is_plain = loop.cadence_text.isalnum()
    return not is_plain and bool(re.search(r"\d\w* ?[–~-] ?\d+ ?[mhd]|\bor\b", loop.cadence_text))


def _most_slots_in_a_day(loop: Loop, policy: Policy) -> int:
    if loop.cadence is None:
        return 0
    most_possible = max(math.ceil(DAY / loop.cadence.every), len(loop.cadence.times))
    if loop.cadence.every < MINUTE or most_possible <= (loop.max_runs_per_day or 0):
        return most_possible
    start = day_start(USUAL_WEEK, policy.tz)
    days = [(minute * MINUTE - start) // DAY for minute in start_minutes(loop, policy, start)]
    return max(Counter(days).values(), default=0)
