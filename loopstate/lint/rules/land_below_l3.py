"""A loop has `deliver: land`, and is not L3.

Only an L3 loop may land its own fixes, so this one's wait for a person.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.terms import Level, Route, Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "---\nloops:\n  ci-sweeper: {level: L2, deliver: land}\n---\n"}
AFTER = {"LOOP.md": "---\nloops:\n  ci-sweeper: {level: L3, deliver: land}\n---\n"}


def check(context: Context) -> Findings:
    for loop in context.loops:
        if context.policy.route_for(loop) != Route.LAND or loop.level == Level.L3:
            continue
        if loop.only_reports and not loop.deliver:  # the value at the top is for those that act
            continue
        place = context.policy.setter_of("deliver", loop).places["deliver"]
        level = f"is {loop.level}" if loop.level else "has no level"
        advice = "make it L3, or deliver by `branch` or `pr`"
        yield Finding(place, f"`deliver: land` needs L3, and {loop.id} {level}; {advice}")
