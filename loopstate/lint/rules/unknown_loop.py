"""A priority order or an `after` names a loop that is not declared.

A misspelt loop drops out of the order. A loop that comes after an unknown one never runs, which is
an error.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.names import PATTERNS
from loopstate.model.terms import Severity
from loopstate.model.wording import nearest

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Priority: CI Sweeper → PR Babysiter\n"}
AFTER = {"LOOP.md": "Priority: CI Sweeper → PR Babysitter\n"}
_MOST_NAMED = 20


def check(context: Context) -> Findings:
    policy = context.policy
    for statement in (*context.said("priority"), *context.said("after")):
        resolve = policy.resolve_loosely
        if statement.key == "after":
            resolve = policy.resolve
        unknown = [name for name in statement.value if resolve(name) not in policy.loops]
        for name in unknown[:_MOST_NAMED]:
            suggestion = nearest(resolve(name), policy.loops)
            # Prose also ranks other things, and standard loops that are not in use here.
            is_misspelt = suggestion and resolve(name) not in PATTERNS
            if statement.exact or is_misspelt:
                finding = Finding(statement.place, f"{name!r} is not a known loop{suggestion}")
                if statement.key == "after":
                    finding.severity = Severity.ERROR
                yield finding
