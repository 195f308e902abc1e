"""A cap names a loop that is not declared.

If the name is misspelt, the loop that was meant has no cap.
"""

from loopstate.lint.examples import budget
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.terms import Severity
from loopstate.model.wording import nearest

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweper | 96 | 1M")
AFTER = budget("CI Sweeper | 96 | 1M")


def check(c: Context) -> Findings:
    loops = c.s.policy.loops
    rows = {
        s.loop: s.place for s in (*c.said("max_runs_per_day"), *c.said("daily_tokens")) if s.loop
    }
    for name, place in rows.items():
        if name not in loops:
            yield Finding(
                place, f"this cap is for {name}, which is not a known loop{nearest(name, loops)}"
            )
