"""A workflow runs loops on the local store.

Each runner starts from a fresh clone with an empty ledger, so it sees no other machine's leases or
spend.
"""

import re

from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.places import Place
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {".github/workflows/loop.yml": "run: loopstate run ci-sweeper\n"}
AFTER = {
    ".github/workflows/loop.yml": "run: loopstate run ci-sweeper\n",
    "LOOP.md": "---\nstore: git\n---\n",
}


def check(c: Context) -> Findings:
    gating = (
        r"(?m)^[^#\n]*(?:loopstate +(?:(?:check|run) +(?!.*--dry-run)[\w\"'$]|tick|daemon"
        r"|lock )|uses:.*loopstate)"
    )
    for path, text in c.workflows.items() if c.s.policy.store == "local" else ():
        if match := re.search(gating, text):
            place = Place(path, text.count("\n", 0, match.start()) + 1)
            yield Finding(place, "loops run in CI here; set `store: git` in LOOP.md's front matter")
