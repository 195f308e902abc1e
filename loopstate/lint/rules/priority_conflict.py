"""The priority order contradicts itself.

The gate follows the first order that it reads, which may not be the one that was meant.
"""

from collections import Counter

from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {
    "LOOP.md": "Priority: CI Sweeper → PR Babysitter\n\nPriority: PR Babysitter → CI Sweeper\n"
}
AFTER = {"LOOP.md": "Priority: CI Sweeper → PR Babysitter\n"}


def check(c: Context) -> Findings:
    policy = c.s.policy
    orders = [
        (s, [id for id in map(policy.resolve, s.value) if id in policy.loops])
        for s in c.said("priority")
    ]
    for index, (statement, order) in enumerate(orders):
        if twice := [id for id, count in Counter(order).items() if count > 1]:
            yield Finding(statement.place, f"{twice[0]} stands twice in this order")
        for earlier, other in orders[:index]:
            mine, theirs = (
                [id for id in dict.fromkeys(a) if id in b]
                for a, b in ((order, other), (other, order))
            )
            swapped = [pair for pair in zip(mine, theirs, strict=True) if pair[0] != pair[1]]
            if swapped and statement.exact == earlier.exact:
                message = "this puts {} before {}, and another order says the opposite"
                yield Finding(
                    statement.place,
                    message.format(*swapped[0]),
                    [(earlier.place, "the other order")],
                )
