"""A log entry is dated more than an hour ahead.

Its tokens count on the wrong day. Agents often guess the time, or write local time with a Z.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import log
from loopstate.lint.findings import Finding, Findings
from loopstate.model.clock import iso
from loopstate.model.places import Place
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = log("09:00", day=19)
AFTER = log("09:00")


def check(context: Context) -> Findings:
    for run in context.future_runs:
        message = f"this run of {run.loop} is dated {iso(run.at)}, in the future"
        yield Finding(Place(context.repo.log.name, run.line), message)
