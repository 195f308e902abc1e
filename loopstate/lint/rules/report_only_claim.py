"""An L1 loop claims something.

It may only report, so either it is acting when it must not, or its claim blocks others for nothing.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {
    "LOOP.md": "- CI Sweeper: /loop 15m (L1)\n",
    "ci-sweeper-state.md": "acting_on: fix/auth\n",
}
AFTER = {
    "LOOP.md": "- CI Sweeper: /loop 15m (L2)\n",
    "ci-sweeper-state.md": "acting_on: fix/auth\n",
}


def check(context: Context) -> Findings:
    for claim in context.project.written:
        loop = context.policy.loops.get(claim.holder)
        if loop and loop.only_reports:
            message = f"{loop.id} is L1 and may only report, but claims {', '.join(claim.things)}"
            yield Finding(
                context.where(claim), message, [Related(loop.place("level"), "its level")]
            )
