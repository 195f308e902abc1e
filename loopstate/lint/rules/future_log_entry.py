"""A log entry is dated more than an hour ahead.

Its tokens count on the wrong day. Agents often guess the time, or write local time with a Z.
"""

from loopstate.lint.examples import log
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.clock import iso
from loopstate.model.places import Place
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = log("09:00", day=19)
AFTER = log("09:00")


def check(c: Context) -> Findings:
    for run in c.future_runs:
        yield Finding(
            Place(c.log_name, run.line),
            f"this run of {run.loop} is dated {iso(run.at)}, in the future",
        )
