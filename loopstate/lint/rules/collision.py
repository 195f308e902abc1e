"""Two loops claim one pull request, branch or path.

Each would make its own fix, at twice the cost, and a person would have to untangle them. The gate
holds back the lower-priority loop until one claim goes.
"""

from loopstate.decide.conflicts import standing_collisions
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.terms import ClaimKind, Severity

SEVERITY = Severity.ERROR
BEFORE = {
    "ci-sweeper-state.md": "acting_on: fix/auth\n",
    "pr-babysitter-state.md": "acting_on: PR #318 (fix/auth)\n",
}
AFTER = {
    "ci-sweeper-state.md": "acting_on: fix/auth\n",
    "pr-babysitter-state.md": "acting_on: PR #320 (docs/install)\n",
}


def check(c: Context) -> Findings:
    for collision in standing_collisions(c.s, c.s.claims):
        high, low, shared = collision.high, collision.low, collision.shared
        message = (
            f"{low.holder} and {high.holder} both claim {shared}; {low.holder} should give way"
        )
        related = [(c.where(high), f"{high.holder}'s claim")]
        yield Finding(
            c.where(low), message, related, timely={high.kind, low.kind} != {ClaimKind.WRITTEN}
        )
