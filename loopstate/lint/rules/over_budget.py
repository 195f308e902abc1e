"""The spend of this day, week or month has passed a cap.

The gate skips the loop until that period ends. Find the run that overshot.
"""

from loopstate.decide.budget import current_overruns
from loopstate.lint.context import Context
from loopstate.lint.examples import budget, log
from loopstate.lint.findings import Finding, Findings
from loopstate.model.caps import Unit
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = budget("CI Sweeper | 96 | 1M") | log("09:00", tokens=1_200_000)
AFTER = budget("CI Sweeper | 96 | 1M") | log("09:00", tokens=200_000)


def check(context: Context) -> Findings:
    switched_on = {loop.id for loop in context.loops}
    for overrun in current_overruns(context.situation):
        cap = overrun.cap
        if cap.place and cap.unit != Unit.RUNS and (cap.loop is None or cap.loop in switched_on):
            yield Finding(cap.place, overrun.describe(cap.period.current))
