"""A cadence has no slot, or none in the loop's active hours.

With no slot the loop never runs. With none in its hours it is always deferred and runs late, which
is a warning.
"""

from loopstate.decide.starts import USUAL_WEEK, starts
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.cadence import Cadence
from loopstate.model.clock import DAY
from loopstate.model.policy import Loop
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {"LOOP.md": '---\nloops:\n  ci-sweeper: {cadence: "0 9 30 2 *"}\n---\n'}
AFTER = {"LOOP.md": '---\nloops:\n  ci-sweeper: {cadence: "0 9 28 2 *"}\n---\n'}
_A_YEAR = 370 * DAY


def check(context: Context) -> Findings:
    for loop in context.loops:
        if not loop.cadence or _fires_each_week(loop.cadence, loop):
            continue
        what = f"{loop.id}'s cadence {loop.cadence_text!r}"
        first = loop.cadence.following(USUAL_WEEK, context.policy.tz)
        if first is None:
            yield Finding(loop.place("cadence"), f"{what} never fires")
        elif loop.active_hours and loop.cadence.timed:
            slots = starts(loop, first, first + _A_YEAR, context.policy.tz)
            if next(slots, None) is None:
                message = f"{what} never fires within its active hours"
                yield Finding(loop.place("cadence"), message, severity=Severity.WARNING)


def _fires_each_week(cadence: Cadence, loop: Loop) -> bool:
    """Tell whether a cadence plainly fires each week.

    Most do, which spares loading the time zone.
    """
    if cadence.days or cadence.months or cadence.day_step > 1:
        return False
    return not (loop.active_hours and cadence.timed)
