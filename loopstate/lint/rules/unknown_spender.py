"""The log has runs under a name that is no known loop.

Their tokens count toward the aggregate, but toward no loop's own cap.
"""

from loopstate.lint.examples import log
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.places import Place
from loopstate.model.terms import Severity
from loopstate.model.wording import nearest

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = log("09:00", loop="ci-sweep")
AFTER = log("09:00")


def check(c: Context) -> Findings:
    loops = c.s.policy.loops
    for name, newest in c.newest_runs.items():
        line = newest.line
        if name not in loops:
            message = f"runs are logged as {name}, which is not a known loop{nearest(name, loops)}"
            yield Finding(Place(c.log_name, line), message)
