"""A loop is acting against one that outranks it.

It holds something that a higher loop is waiting for, or it needs a green main and acts while main
is red or CI Sweeper is repairing it.
"""

from loopstate.decide import red_main
from loopstate.decide.conflicts import blockers
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {
    "ci-sweeper-state.md": "acting_on: main\n",
    "dependency-sweeper-state.md": "acting_on: deps/lodash\n",
}
AFTER = {
    "ci-sweeper-state.md": "acting_on: main\n",
    "dependency-sweeper-state.md": "acting_on: none\n",
}


def check(context: Context) -> Findings:
    situation, policy = context.situation, context.policy
    for claim in context.project.written:
        loop = policy.loops.get(claim.holder)
        red = None
        if loop and loop.enabled:
            red = red_main.refusal(situation, loop, acts=True)
        if red:
            message = f"{claim.holder} needs a green main, but is acting while {red.headline}"
            yield Finding(context.where(claim), message)
    for wait in situation.waits:
        for blocker in blockers(situation, wait):
            holder = blocker.claim.holder
            if policy.rank(wait.holder) < policy.rank(holder):
                message = f"{holder} holds {blocker.shared}, for which {wait.holder} is waiting"
                yield Finding(context.where(blocker.claim), message, timely=True)
