"""An item has used up its attempts.

The breaker is open for it. Hand it to a person, and move it to a resolved section or run `loopstate
resume`.
"""

from loopstate.decide.breaker import exhausted
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"pr-babysitter-state.md": "- #318 (fix/auth)\n  Attempts: 4/3\n"}
AFTER = {"pr-babysitter-state.md": "- #318 (fix/auth)\n  Attempts: 1/3\n"}


def check(c: Context) -> Findings:
    for attempts in (each for notes in c.s.project.notes for each in notes.attempts):
        if exhausted(attempts, c.s.policy):
            limit, about = attempts.limit or c.s.policy.max_attempts, "".join(attempts.targets[:1])
            message = f"{attempts.count} of {limit} attempts are used{about and ' on ' + about}"
            yield Finding(attempts.place, f"{message}; it needs a person")
