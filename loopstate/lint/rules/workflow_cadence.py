"""A loop's workflow has a cron that disagrees with the loop's cadence.

The loop runs at the cron's pace, and not at the one that its budget was made for. A workflow is a
loop's if it asks the gate for it, if the loop names it, or if it bears the loop's name.
"""

from datetime import UTC
from itertools import pairwise

from loopstate.decide.starts import USUAL_WEEK, starts
from loopstate.lint.context import Context
from loopstate.lint.examples import workflow
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.lint.rules.cadence_over_cap import leaves_pace_open
from loopstate.lint.workflows import Workflow
from loopstate.model.clock import DAY, HOUR, MINUTE, local
from loopstate.model.policy import Loop, Policy
from loopstate.model.terms import Severity
from loopstate.model.wording import plural

SEVERITY = Severity.WARNING
_LOOP = {"LOOP.md": "- CI Sweeper: /loop 1d\n"}
BEFORE = _LOOP | workflow("0 * * * *", "./sweep.sh")
AFTER = _LOOP | workflow("0 6 * * *", "./sweep.sh")
_WEEKS = 4
_GITHUBS_FASTEST = 5 * MINUTE
_TOLERANCE = 1.2


def check(context: Context) -> Findings:
    for each in context.workflows:
        ids = each.loops(context.policy)
        if not each.crons or each.has_backstop or len(ids) != 1:
            continue
        loop = context.policy.loops[ids[0]]
        difference = None
        if loop.enabled:
            difference = _difference(each, loop, context.policy)
        if difference:
            cron = each.crons[0]
            message = f"this cron {difference}, but {loop.id}'s cadence is {loop.cadence_text!r}"
            related = Related(loop.place("cadence"), "the cadence")
            yield Finding(each.place(cron.line), message, [related])


def _difference(scheduled: Workflow, loop: Loop, policy: Policy) -> str | None:
    cadence = loop.cadence
    if cadence is None:
        is_manual = loop.cadence_text.lower().startswith("manual")
        if not is_manual:
            return None
        return "starts the loop unasked"
    if leaves_pace_open(loop):
        return None
    end = USUAL_WEEK + _WEEKS * 7 * DAY
    fired = sorted(
        {at for cron in scheduled.crons for at in cron.cadence.between(USUAL_WEEK, end, UTC)}
    )
    wanted = list(starts(loop, USUAL_WEEK, end, policy.tz))
    if not fired or not wanted:
        return None
    gap = min((later - earlier for earlier, later in pairwise(fired)), default=cadence.every)
    is_slower = gap > max(cadence.every, _GITHUBS_FASTEST) * _TOLERANCE
    # The gate turns away the calls that come too soon.
    is_faster = len(fired) > len(wanted) * _TOLERANCE and not scheduled.gate_line
    if is_slower or is_faster:
        return f"fires {plural(len(fired), 'time')} in {_WEEKS} weeks, not {len(wanted):,}"
    is_zone_known = cadence.zone is not None or "timezone" in policy.places
    if not (cadence.timed and is_zone_known) or scheduled.gate_line:
        return None
    # An hour's difference may be that of summer time, which cron in UTC cannot follow.
    if any(abs(at - wanted[0]) <= HOUR for at in fired):
        return None
    return f"fires on {local(fired[0], UTC):%a at %H:%M} UTC"
