"""A loop claims a path that is wholly on the denylist.

The guard will refuse every change that the claim is for.
"""

from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.denylist import denies_all
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {
    "LOOP.md": "Denylist: `payments/`\n",
    "ci-sweeper-state.md": "acting_on: payments/charge.py\n",
}
AFTER = {"LOOP.md": "Denylist: `payments/`\n", "ci-sweeper-state.md": "acting_on: src/cart.py\n"}


def check(c: Context) -> Findings:
    for claim in c.s.project.written:
        for path in claim.paths:
            if rule := denies_all(c.s.policy.denylist, path):
                message = f"{claim.holder} claims {path}, which is on the denylist"
                yield Finding(c.where(claim), message, [(rule.place, f"denied as {rule.text}")])
