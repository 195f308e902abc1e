"""A cap names no known loop, while a loop has no cap.

If the name is misspelt, or left over from a template, the loop that was meant runs without a cap.
Correct it, or list the name under that loop's `aliases`.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import budget
from loopstate.lint.findings import Finding, Findings
from loopstate.model.caps import CAP_KEYS
from loopstate.model.places import Place
from loopstate.model.statements import Rank
from loopstate.model.terms import Severity
from loopstate.model.wording import nearest

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweper | 96 | 1M")
AFTER = budget("CI Sweeper | 96 | 1M")


def check(context: Context) -> Findings:
    loops = context.policy.loops
    rows: dict[str, Place] = {}
    for key in CAP_KEYS:
        for statement in context.said(key):
            if statement.loop and statement.rank == Rank.STATED:
                rows.setdefault(statement.loop, statement.place)
    without_a_row = [id for id in loops if id not in rows]
    if not without_a_row:
        return
    for name, place in rows.items():
        if name not in loops:
            advice = nearest(name, without_a_row) or f"; {without_a_row[0]} has no row"
            yield Finding(place, f"this cap is for {name}, which is not a known loop{advice}")
