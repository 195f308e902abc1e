"""A written claim has outlived its run.

A written claim never expires, so a forgotten one blocks other loops for good. It is stale after two
of its loop's periods and at least four hours, or after a day if the loop has no cadence.
"""

from loopstate.decide.conflicts import stale_claims
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {"ci-sweeper-state.md": "Last run: 2026-06-01 09:00 UTC\nacting_on: fix/auth\n"}
AFTER = {"ci-sweeper-state.md": "Last run: 2026-06-01 09:00 UTC\nacting_on: none\n"}


def check(c: Context) -> Findings:
    for stale in stale_claims(c.s):
        yield Finding(c.where(stale.claim), stale.message)
