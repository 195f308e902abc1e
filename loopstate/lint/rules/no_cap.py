"""A scheduled loop has no cap, and no aggregate binds it.

Nothing stops it if it spins.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import budget
from loopstate.lint.findings import Finding, Findings
from loopstate.model.caps import CAP_KEYS, Period
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 15m\n"}
AFTER = BEFORE | budget("CI Sweeper | 96 | 1M")
# A cap on one run does not limit how many there are.
_CAPS = [key for key, (_, period) in CAP_KEYS.items() if period != Period.RUN]


def check(context: Context) -> Findings:
    if context.policy.shared_caps or "daily_usd" in context.policy.places:
        return
    for loop in context.loops:
        starts_unasked = loop.cadence or loop.command or loop.agent
        # A stated `none`, or a cap that another rule reports, shows that somebody thought of it.
        is_considered = not loop.places.keys().isdisjoint(_CAPS)
        if loop.declared and starts_unasked and not is_considered:
            message = f"{loop.id} has no daily cap; give it a row in loop-budget.md"
            yield Finding(loop.place(), message)
