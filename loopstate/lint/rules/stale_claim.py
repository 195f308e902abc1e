"""A written claim has outlived its run.

A written claim never expires, so a forgotten one blocks other loops for good. It is stale after two
of its loop's periods and at least four hours, or after a day if the loop has no cadence.
"""

from loopstate.decide.conflicts import stale_claims
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {"ci-sweeper-state.md": "Last run: 2026-06-01 09:00 UTC\nacting_on: fix/auth\n"}
AFTER = {"ci-sweeper-state.md": "Last run: 2026-06-01 09:00 UTC\nacting_on: none\n"}


def check(context: Context) -> Findings:
    for stale in stale_claims(context.situation):
        yield Finding(context.where(stale.claim), stale.message)
