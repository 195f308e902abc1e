"""A loop claims a path that is wholly on the denylist.

The guard will refuse every change that the claim is for.
"""

from loopstate.globs.denylist import denies_all
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {
    "LOOP.md": "Denylist: `payments/`\n",
    "ci-sweeper-state.md": "acting_on: payments/charge.py\n",
}
AFTER = {"LOOP.md": "Denylist: `payments/`\n", "ci-sweeper-state.md": "acting_on: src/cart.py\n"}


def check(context: Context) -> Findings:
    for claim in context.project.written:
        for path in claim.paths:
            rule = denies_all(context.policy.denylist, path)
            if rule:
                message = f"{claim.holder} claims {path}, which is on the denylist"
                related = Related(rule.place, f"denied as {rule.text}")
                yield Finding(context.where(claim), message, [related])
