"""A loop has no daily token cap, and no aggregate binds it.

Nothing stops it if it spins.
"""

from loopstate.lint.examples import budget
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweeper | 96 | —")
AFTER = budget("CI Sweeper | 96 | 1M", "Total | | 2M")


def check(c: Context) -> Findings:
    for loop in c.loops if c.s.policy.aggregate is None else ():
        if loop.daily_tokens is None and loop.declared:
            yield Finding(
                loop.place(), f"{loop.id} has no daily token cap; give it a row in loop-budget.md"
            )
