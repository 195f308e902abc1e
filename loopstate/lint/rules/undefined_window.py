"""A schedule names hours that are defined nowhere.

They restrict nothing, so the loop runs around the clock.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 15m (work hours)\n"}
AFTER = {"LOOP.md": "- Work hours: Mon-Fri 08:00-18:00\n- CI Sweeper: /loop 15m (work hours)\n"}


def check(context: Context) -> Findings:
    for loop in context.loops:
        if loop.cadence and loop.window_name and not loop.active_hours:
            example = f"{loop.window_name.capitalize()}: Mon-Fri 08:00-20:00"
            message = (
                f"{loop.id} names {loop.window_name!r}, which no file defines; "
                f"add a line such as `{example}`"
            )
            yield Finding(loop.place("cadence"), message)
