"""A loop's cap is above what all loops may spend together.

The cap can never be reached, and the loop alone can use up everyone's tokens.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import budget
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.terms import Severity
from loopstate.model.wording import amount

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweeper | 96 | 3M", "Total | | 2M")
AFTER = budget("CI Sweeper | 96 | 1M", "Total | | 2M")


def check(context: Context) -> Findings:
    aggregate = context.policy.daily_tokens
    if aggregate is None:
        return
    for loop in context.loops:
        if loop.daily_tokens is not None and loop.daily_tokens > aggregate:
            message = (
                f"{loop.id} may spend {amount(loop.daily_tokens)}, but all loops only "
                f"{amount(aggregate)}"
            )
            related = Related(context.policy.places["daily_tokens"], "the aggregate")
            yield Finding(loop.place("daily_tokens"), message, [related])
