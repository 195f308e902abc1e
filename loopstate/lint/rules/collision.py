"""Two loops claim one pull request, branch or path.

Each would make its own fix, at twice the cost, and a person would have to untangle them. The gate
holds back the lower-priority loop until one claim goes.
"""

from loopstate.decide.conflicts import standing_collisions
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings, Related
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


def check(context: Context) -> Findings:
    situation = context.situation
    for collision in standing_collisions(situation, situation.claims):
        high, low = collision.high, collision.low
        message = (
            f"{low.holder} and {high.holder} both claim {collision.shared}; "
            f"{low.holder} should give way"
        )
        related = Related(context.where(high), f"{high.holder}'s claim")
        both_written = high.kind == ClaimKind.WRITTEN and low.kind == ClaimKind.WRITTEN
        yield Finding(context.where(low), message, [related], timely=not both_written)
