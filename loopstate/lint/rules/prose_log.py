"""The log's entries are prose: all of them, or the newest, of the last 30 days.

Only JSON and the rows of a table count as runs. To the gate, a loop that logs in prose has spent
nothing and is always due.
"""

import re

from loopstate.lint.context import Context
from loopstate.lint.examples import log
from loopstate.lint.findings import Finding, Findings
from loopstate.model.clock import DAY, iso
from loopstate.model.names import LOG_FILE
from loopstate.model.places import Place
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {"loop-run-log.md": "## 2026-06-09 09:00, CI Sweeper\n\nNothing to do.\n"}
AFTER = log("09:00")
_DATED = rb"(?:#+ .{0,80}?|[-*\[( `]{0,6})(20\d\d)[-/.](\d\d)[-/.](\d\d)"
_MONTH = r"(?:jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec)(?:[a-z]{2,6})?\b"
_SIGNS_OF_AN_ENTRY = (
    r"20\d\d ?[-/.年년] ?\d\d?[-/.月월]|\b\d\d?[-/.]\d\d?[-/.]20\d\d|\b20\d{6}(?!\d)",
    rf"\b{_MONTH}\.? \d|\d(?:st|nd|rd|th|\.)? {_MONTH}",
    r"^\W*(?:run|cycle|tick|iteration|round|pass|session|entry)\W{1,3}\d|^\W*\d\d:\d\d",
    r"\d ?[km]? tokens|tokens\W{1,5}\d",
)
_MOST_LINES = 300  # of a log with no run, in which to look for its first entry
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
    index = context.log_index
    last_counted = max((run.line for run in context.newest_runs.values()), default=0)
    is_long = last_counted and len(index.rows) > _MOST_BLOCKS
    if is_long or any(each.place.line > last_counted for each in index.problems):
        return None
    data = context.repo.reader.working.read(context.repo.log.name) or b""
    if last_counted:
        return _first_recent(context, data, last_counted)
    return _first_of_any_layout(data)


def _first_of_any_layout(data: bytes) -> int | None:
    """Find the first line with a date, a run's number or its tokens, outside the examples."""
    start = b"\n".join(data.splitlines()[:_MOST_LINES])
    if not re.search(rb"\d", start):  # as in a new log, which is not worth loading the parser
        return None
    from loopstate.read.syntax.document import Document

    for line in Document(LOG_FILE, start).lines:
        is_json = line.fence and line.fence[0].text.startswith("{")  # which shows the format
        if line.is_example or line.is_title or is_json:
            continue
        if any(re.search(sign, line.text.lower()) for sign in _SIGNS_OF_AN_ENTRY):
            return line.number
    return None


def _first_recent(context: Context, data: bytes, last_counted: int) -> int | None:
    """Find the first recent dated heading or line after the last run that is counted."""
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
