"""The log has lost or changed entries that were committed.

Spend and failures vanish with them. Entries may go only to the archive, or by pruning the oldest
once they are a week old. The examples are edits of a committed log of two entries.
"""

from loopstate.lint.examples import log
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.clock import iso
from loopstate.model.places import Place
from loopstate.model.terms import Severity
from loopstate.model.wording import plural

SEVERITY = Severity.ERROR
COMMITTED = log("09:00", "09:15")
BEFORE = log("09:15")
AFTER = log("09:00", "09:15", "09:30")


def check(c: Context) -> Findings:
    if c.lost_runs:
        first = c.lost_runs[0]
        message = (
            f"{plural(len(c.lost_runs), 'committed run')} changed or went missing, first "
            f"{first.loop}'s of {iso(first.at)}"
        )
        yield Finding(
            Place(c.log_name, first.line), f"{message}; `git diff HEAD -- {c.log_name}` shows it"
        )
