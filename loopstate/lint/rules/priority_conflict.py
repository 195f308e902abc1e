"""The priority order contradicts itself.

The gate follows the first order that it reads, which may not be the one that was meant.
"""

from collections import Counter

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.statements import Statement
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {
    "LOOP.md": "Priority: CI Sweeper → PR Babysitter\n\nPriority: PR Babysitter → CI Sweeper\n"
}
AFTER = {"LOOP.md": "Priority: CI Sweeper → PR Babysitter\n"}
_MOST_ORDERS = 10  # that each is compared with


def check(context: Context) -> Findings:
    policy = context.policy
    earlier_orders: list[tuple[Statement, list[str]]] = []
    for statement in context.said("priority"):
        ids = [id for id in map(policy.resolve_loosely, statement.value) if id in policy.loops]
        twice = [id for id, count in Counter(ids).items() if count > 1]
        if twice and statement.exact:
            yield Finding(statement.place, f"{twice[0]} stands twice in this order")
        order = list(dict.fromkeys(ids))
        for earlier, other in earlier_orders[:_MOST_ORDERS]:
            message = _contradiction(order, other)
            if message and statement.exact == earlier.exact:
                yield Finding(statement.place, message, [Related(earlier.place, "the other order")])
        earlier_orders.append((statement, order))


def _contradiction(order: list[str], other: list[str]) -> str | None:
    shared = set(order) & set(other)
    ours = [id for id in order if id in shared]
    theirs = [id for id in other if id in shared]
    for first, second in zip(ours, theirs, strict=True):
        if first != second:
            return f"this puts {first} before {second}, and another order says the opposite"
    return None
