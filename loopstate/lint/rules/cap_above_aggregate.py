"""A loop's cap is above what all loops may spend together.

The cap can never be reached, and the loop alone can use up everyone's tokens.
"""

from loopstate.lint.examples import budget
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.terms import Severity
from loopstate.model.wording import amount

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweeper | 96 | 3M", "Total | | 2M")
AFTER = budget("CI Sweeper | 96 | 1M", "Total | | 2M")


def check(c: Context) -> Findings:
    policy = c.s.policy
    for loop in c.loops if policy.daily_tokens is not None else ():
        if (loop.daily_tokens or 0) > (policy.daily_tokens or 0):
            message = (
                f"{loop.id} may spend {amount(loop.daily_tokens)}, but all loops only "
                f"{amount(policy.daily_tokens)}"
            )
            yield Finding(
                loop.place("daily_tokens"),
                message,
                [(policy.places["daily_tokens"], "the aggregate")],
            )
