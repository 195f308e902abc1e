"""A loop is acting against one that outranks it.

It holds something that a higher loop is waiting for, or it needs a green main and acts while main
is red or CI Sweeper is repairing it.
"""

from loopstate.decide.conflicts import blockers, main_red
from loopstate.lint.findings import WARNING, Context, Finding, Findings

SEVERITY = WARNING
BEFORE = {
    "ci-sweeper-state.md": "acting_on: main\n",
    "dependency-sweeper-state.md": "acting_on: deps/lodash\n",
}
AFTER = {
    "ci-sweeper-state.md": "acting_on: main\n",
    "dependency-sweeper-state.md": "acting_on: none\n",
}


def check(c: Context) -> Findings:
    s = c.s
    reds = {loop.id: main_red(s, loop, acts=True) for loop in c.loops}
    for claim in s.project.written:
        if red := reds.get(claim.holder):
            yield Finding(
                c.where(claim),
                f"{claim.holder} needs a green main, but is acting while {red.headline}",
            )
    for wait in s.waits:
        for claim, shared in blockers(s, wait):
            if s.policy.rank(wait.holder) < s.policy.rank(claim.holder):
                message = f"{claim.holder} holds {shared}, for which {wait.holder} is waiting"
                yield Finding(c.where(claim), message, timely=True)
