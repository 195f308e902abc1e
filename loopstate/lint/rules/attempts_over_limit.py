"""An item has used up its attempts.

The breaker is open for it. Hand it to a person, and move it to a resolved section or run `loopstate
resume`.
"""

from loopstate.decide.breaker import exhausted
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"pr-babysitter-state.md": "- #318 (fix/auth)\n  Attempts: 4/3\n"}
AFTER = {"pr-babysitter-state.md": "- #318 (fix/auth)\n  Attempts: 1/3\n"}


def check(context: Context) -> Findings:
    for notes in context.project.notes:
        for attempts in notes.attempts:
            if not exhausted(attempts, context.policy):
                continue
            limit = attempts.limit or context.policy.max_attempts
            message = f"{attempts.count} of {limit} attempts are used"
            if attempts.targets:
                message += f" on {attempts.targets[0]}"
            yield Finding(attempts.place, f"{message}; it needs a person")
