"""A scheduled loop has no daily cap, and no aggregate binds it.

Nothing stops it if it spins.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import budget
from loopstate.lint.findings import Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 15m\n"}
AFTER = BEFORE | budget("CI Sweeper | 96 | 1M")
_DAILY_CAPS = ("daily_tokens", "daily_usd", "max_runs_per_day")


def check(context: Context) -> Findings:
    if context.policy.aggregate is not None or "daily_usd" in context.policy.places:
        return
    for loop in context.loops:
        starts_unasked = loop.cadence or loop.command or loop.agent
        # A stated `none`, or a cap that another rule reports, shows that somebody thought of it.
        is_considered = not loop.places.keys().isdisjoint(_DAILY_CAPS)
        if loop.declared and starts_unasked and not is_considered:
            message = f"{loop.id} has no daily cap; give it a row in loop-budget.md"
            yield Finding(loop.place(), message)
