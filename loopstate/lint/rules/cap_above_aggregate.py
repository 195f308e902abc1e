"""A loop's cap is above what all loops may spend together.

The cap can never be reached, and the loop alone can use up everyone's share.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import budget
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweeper | 96 | 3M", "Total | | 2M")
AFTER = budget("CI Sweeper | 96 | 1M", "Total | | 2M")


def check(context: Context) -> Findings:
    for shared in context.policy.shared_caps:
        if shared.place is None:  # it is the sum of the loops' caps
            continue
        for loop in context.loops:
            for cap in loop.caps:
                is_alike = (cap.unit, cap.period) == (shared.unit, shared.period)
                if is_alike and cap.place and cap.limit > shared.limit:
                    limit = shared.unit.figure(shared.limit)
                    message = f"{loop.id} may use {cap}, but all loops only {limit}"
                    yield Finding(cap.place, message, [Related(shared.place, "the aggregate")])
