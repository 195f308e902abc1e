"""The log's newest entries, of the last 30 days, are prose.

Only JSON and the rows of a table count as runs. To the gate, a loop that logs in prose has spent
nothing and is always due.
"""

import re

from loopstate.lint.context import Context
from loopstate.lint.examples import log
from loopstate.lint.findings import Finding, Findings
from loopstate.model.clock import DAY, iso
from loopstate.model.places import Place
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {"loop-run-log.md": "## 2026-06-09 09:00, CI Sweeper\n\nNothing to do.\n"}
AFTER = log("09:00")
_DATED = rb"(?:#+ .{0,80}?|[-*\[( `]{0,6})(20\d\d)[-/.](\d\d)[-/.](\d\d)"
_RECENT = 30 * DAY
_MOST_BLOCKS = 8  # a longer log is plainly kept by a program


def check(context: Context) -> Findings:
    line = first_prose_entry(context)
    if line:
        message = (
            "runs that are written as prose count toward no cap and serve no slot; "
            "log each with `loopstate finish`, or as one line of JSON"
        )
        yield Finding(Place(context.repo.log.name, line), message)


def first_prose_entry(context: Context) -> int | None:
    """Find the first recent dated heading or line after the last run that is counted."""
    index = context.log_index
    last_counted = max((run.line for run in context.newest_runs.values()), default=0)
    if len(index.rows) > _MOST_BLOCKS or any(
        each.place.line > last_counted for each in index.problems
    ):
        return None
    data = context.repo.reader.working.read(context.repo.log.name) or b""
    oldest_day = iso(max(0, context.situation.now - _RECENT))[:10]
    is_hidden = False
    for number, line in enumerate(data.splitlines()[last_counted:], last_counted + 1):
        if line.startswith((b"```", b"~~~")):
            is_hidden = not is_hidden
        elif b"<!--" in line or b"-->" in line:
            is_hidden = line.rfind(b"<!--") > line.rfind(b"-->")
        elif not is_hidden and b"20" in line and b"{" not in line:
            dated = re.match(_DATED, line)
            if dated and b"-".join(dated.groups()).decode() >= oldest_day:
                return number
    return None
