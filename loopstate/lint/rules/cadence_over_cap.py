"""A cadence needs more runs in an hour or a day than a cap allows.

The loop stops partway through each such hour or day.
"""

import math
import re
from collections import Counter

from loopstate.decide.starts import USUAL_WEEK, start_minutes
from loopstate.lint.context import Context
from loopstate.lint.examples import budget
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.caps import Cap, Period, Unit
from loopstate.model.clock import DAY, HOUR, MINUTE, day_start
from loopstate.model.policy import Loop, Policy
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
_LOOP = {"LOOP.md": "- CI Sweeper: /loop 15m\n"}
BEFORE = _LOOP | budget("CI Sweeper | 24 | 1M")
AFTER = _LOOP | budget("CI Sweeper | 96 | 1M")


def check(context: Context) -> Findings:
    policy = context.policy
    for loop in context.loops:
        # With a `when`, a slot need not be a run.
        if loop.when or leaves_pace_open(loop):
            continue
        for cap in loop.caps + policy.shared_caps:
            if cap.unit != Unit.RUNS or cap.place is None:
                continue
            runs = _most_slots(loop, policy, cap)
            if runs > cap.limit:
                each = "an hour" if cap.period == Period.HOUR else "a day"
                whose = "its cap" if cap.loop else "the cap of all loops"
                message = (
                    f"{loop.id}'s cadence has {runs} slots {each}, but {whose} is "
                    f"{cap.unit.spelled(cap.limit)}"
                )
                yield Finding(loop.place("cadence"), message, [Related(cap.place, "the cap")])


def leaves_pace_open(loop: Loop) -> bool:
    """Tell whether a schedule leaves the pace open.

    A range such as 10–15m does, and so do hours that are not defined.
    """
    if loop.window_name and not loop.active_hours:
        return True
    is_plain = loop.cadence_text.isalnum()
    return not is_plain and bool(re.search(r"\d\w* ?[–~-] ?\d+ ?[mhd]|\bor\b", loop.cadence_text))


def _most_slots(loop: Loop, policy: Policy, cap: Cap) -> int:
    """Count the loop's slots in the busiest of a cap's periods, or give a bound that fits it."""
    if loop.cadence is None:
        return 0
    length = HOUR if cap.period == Period.HOUR else DAY
    most_possible = math.ceil(length / loop.cadence.every)
    if loop.cadence.every < MINUTE:
        return most_possible
    if length == DAY and max(most_possible, len(loop.cadence.times)) <= cap.limit:
        return most_possible
    start = day_start(USUAL_WEEK, policy.tz)
    periods = [(minute * MINUTE - start) // length for minute in start_minutes(loop, policy, start)]
    return max(Counter(periods).values(), default=0)
