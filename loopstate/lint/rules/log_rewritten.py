"""The log has lost or changed entries that were committed.

Spend and failures vanish with them. Entries may go only to the archive, or by pruning the oldest
once they are a week old. The examples are edits of a committed log of two entries.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import log
from loopstate.lint.findings import Finding, Findings
from loopstate.lint.lost_runs import lost_runs
from loopstate.model.clock import iso
from loopstate.model.places import Place
from loopstate.model.terms import Severity
from loopstate.model.wording import plural

SEVERITY = Severity.ERROR
COMMITTED = log("09:00", "09:15")
BEFORE = log("09:15")
AFTER = log("09:00", "09:15", "09:30")


def check(context: Context) -> Findings:
    if any(problem.blocks for problem in context.log_index.problems):
        return
    lost = lost_runs(context.repo, context.situation.now)
    if lost:
        first, name = lost[0], context.repo.log.name
        message = (
            f"{plural(len(lost), 'committed run')} changed or went missing, first {first.loop}'s "
            f"of {iso(first.at)}; `git diff HEAD -- {name}` shows it"
        )
        yield Finding(Place(name, first.line), message)
