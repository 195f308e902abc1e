"""A workflow runs loops on the local store.

Each runner starts from a fresh clone. Without `store: git`, it and your other machines keep
separate ledgers, and do not see each other's leases or spend.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.terms import Severity, StoreKind

SEVERITY = Severity.WARNING
BEFORE = {".github/workflows/loop.yml": "run: loopstate run ci-sweeper\n"}
AFTER = {
    ".github/workflows/loop.yml": "run: loopstate run ci-sweeper\n",
    "LOOP.md": "---\nstore: git\n---\n",
}


def check(context: Context) -> Findings:
    if context.policy.store != StoreKind.LOCAL:
        return
    for each in context.workflows:
        if each.gate_line:
            message = "loops run in CI here; set `store: git` in LOOP.md's front matter"
            yield Finding(each.place(each.gate_line), message)
