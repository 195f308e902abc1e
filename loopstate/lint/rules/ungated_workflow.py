"""A loop's workflow never asks the gate.

It runs whatever the kill switch, the caps and the other loops' claims say.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import workflow
from loopstate.lint.findings import Finding, Findings
from loopstate.lint.workflows import Workflow, up_to_top
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = workflow("0 6 * * *", "./sweep.sh")
AFTER = workflow("0 6 * * *", "loopstate run ci-sweeper -- ./sweep.sh")


def check(context: Context) -> Findings:
    for each in context.workflows:
        ids = each.loops(context.policy)
        if ids and not each.gate_line and not _asks_through_a_script(context, each):
            message = (
                f"this workflow runs {ids[0]} without asking the gate, so no pause or cap "
                f"stops it; start its agent with `loopstate run {ids[0]} -- …`"
            )
            line = 1
            if each.crons:
                line = each.crons[0].line
            yield Finding(each.place(line), message)


def _asks_through_a_script(context: Context, asking: Workflow) -> bool:
    top = up_to_top(context.repo)
    read = context.repo.reader.working.read
    return any(b"loopstate" in (read(top + path) or b"") for path in asking.scripts[:20])
