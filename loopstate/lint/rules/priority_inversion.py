"""A loop is acting against one that outranks it.

It holds something that a higher loop is waiting for, or it needs a green main and acts while main
is red or CI Sweeper is repairing it.
"""

from loopstate.decide import red_main
from loopstate.decide.conflicts import blockers
from loopstate.lint.findings import Context, Finding, Findings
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


def check(c: Context) -> Findings:
    s = c.s
    reds = {loop.id: red_main.refusal(s, loop, acts=True) for loop in c.loops}
    for claim in s.project.written:
        if red := reds.get(claim.holder):
            yield Finding(
                c.where(claim),
                f"{claim.holder} needs a green main, but is acting while {red.headline}",
            )
    for wait in s.waits:
        for blocker in blockers(s, wait):
            claim = blocker.claim
            if s.policy.rank(wait.holder) < s.policy.rank(claim.holder):
                message = (
                    f"{claim.holder} holds {blocker.shared}, for which {wait.holder} is waiting"
                )
                yield Finding(c.where(claim), message, timely=True)
