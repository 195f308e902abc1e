"""A priority order or an `after` names a loop that is not declared.

A misspelt loop drops out of the order. A loop that comes after an unknown one never runs, which is
an error.
"""

from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.terms import Severity
from loopstate.model.wording import nearest

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Priority: CI Sweeper → PR Babysiter\n"}
AFTER = {"LOOP.md": "Priority: CI Sweeper → PR Babysitter\n"}


def check(c: Context) -> Findings:
    policy = c.s.policy
    for statement in (*c.said("priority"), *c.said("after")):
        unknown = [name for name in statement.value if policy.resolve(name) not in policy.loops]
        # Prose also ranks other things, as in "Priority: bugs > features".
        if statement.exact or len(unknown) < len(statement.value):
            for name in unknown:
                message = (
                    f"{name!r} is not a known loop{nearest(policy.resolve(name), policy.loops)}"
                )
                yield Finding(
                    statement.place,
                    message,
                    severity=Severity.ERROR if statement.key == "after" else None,
                )
