"""In the last week, runs were logged under a name that is no known loop.

Their tokens count toward the aggregate, but toward no loop's own cap, and they serve no slot.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import log
from loopstate.lint.findings import Finding, Findings
from loopstate.model.clock import DAY
from loopstate.model.places import Place
from loopstate.model.terms import Severity
from loopstate.model.wording import nearest

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = log("09:00", loop="ci-sweep")
AFTER = log("09:00")
_RECENT = 7 * DAY
_MOST_NAMED = 4


def check(context: Context) -> Findings:
    loops = context.policy.loops
    recent = {}
    for name, newest in context.newest_runs.items():
        if name not in loops and not newest.is_try and newest.at > context.situation.now - _RECENT:
            recent[name] = newest
    if not recent:
        return
    names = sorted(recent, key=lambda name: -recent[name].at)
    suggestion = nearest(names[0], loops)
    if not suggestion and not any(loop.cadence or loop.caps for loop in loops.values()):
        return  # there is nothing that they escape
    listed = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        listed += f" and {len(names) - _MOST_NAMED:,} other names"
    advice = suggestion or "; declare the loop, or list the name under its `aliases`"
    message = f"runs logged as {listed} count toward no loop's cap or cadence{advice}"
    yield Finding(Place(context.repo.log.name, recent[names[0]].line), message)
