"""A cadence has no slot, or none in the loop's active hours.

With no slot the loop never runs. With none in its hours it is always deferred and runs late, which
is a warning.
"""

from loopstate.decide.starts import USUAL_WEEK, start_minutes
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {"LOOP.md": '---\nloops:\n  ci-sweeper: {cadence: "0 9 30 2 *"}\n---\n'}
AFTER = {"LOOP.md": '---\nloops:\n  ci-sweeper: {cadence: "0 9 28 2 *"}\n---\n'}


def check(c: Context) -> Findings:
    for loop in c.loops:
        if not loop.cadence:
            continue
        what = f"{loop.id}'s cadence {loop.cadence_text!r}"
        if (first := loop.cadence.following(USUAL_WEEK, c.s.tz)) is None:
            yield Finding(loop.place("cadence"), f"{what} never fires")
        elif (
            loop.active_hours
            and loop.cadence.timed
            and not start_minutes(loop, c.s.policy, first, 370)
        ):
            yield Finding(
                loop.place("cadence"),
                f"{what} never fires within its active hours",
                severity=Severity.WARNING,
            )
