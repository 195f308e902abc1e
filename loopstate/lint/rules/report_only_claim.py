"""An L1 loop claims something.

It may only report, so either it is acting when it must not, or its claim blocks others for nothing.
"""

from loopstate.lint.findings import Context, Finding, Findings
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


def check(c: Context) -> Findings:
    for claim in c.s.project.written:
        if (loop := c.s.policy.loops.get(claim.holder)) and loop.only_reports:
            message = f"{loop.id} is L1 and may only report, but claims {', '.join(claim.things)}"
            yield Finding(c.where(claim), message, [(loop.place("level"), "its level")])
