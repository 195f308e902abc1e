"""Two loops that act start in the same minute.

They look at the repository at one moment, and race for the same work. `loopstate plan` proposes
staggered starts.
"""

from loopstate.decide.starts import USUAL_WEEK, clashes
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.lint.rules.cadence_over_cap import leaves_pace_open
from loopstate.model.clock import DAY, local
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import encode
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 15m\n- PR Babysitter: /loop 10m\n"}
AFTER = {"LOOP.md": "- CI Sweeper: /loop 15m\n- PR Babysitter: /loop 10m at :02\n"}


def check(context: Context) -> Findings:
    """Report the loops that start in the same minute.

    Walking a week of slots would be a tenth of lint's time, so the answer is kept.
    """
    timed = {loop.id: loop for loop in context.loops if _starts_at_a_known_minute(loop)}
    if len(timed) < 2:
        return
    cache = context.repo.reader.cache
    key = encode([context.policy.timezone, timed])
    found: list[Finding] | None = cache.load("same-minute findings", key)
    if found is None:
        found = list(_findings(context.policy.but(loops=timed, priority=list(timed))))
        cache.save("same-minute findings", key, found)
    yield from found


def _findings(policy: Policy) -> Findings:
    for clash in clashes(policy, USUAL_WEEK):
        high, low = clash.higher, clash.lower
        message = (
            f"{low.id} and {high.id} both start at {local(clash.at, policy.tz):%H:%M}; "
            "`loopstate plan` staggers them"
        )
        related = Related(high.place("cadence"), f"{high.id}'s cadence")
        yield Finding(low.place("cadence"), message, [related])


def _starts_at_a_known_minute(loop: Loop) -> bool:
    """Tell whether a loop's starts are known to the minute.

    A bare `1d` starts at midnight only if loopstate is what starts it.
    """
    if loop.cadence is None or (leaves_pace_open(loop) and not loop.command):
        return False
    return loop.cadence.every < DAY or loop.cadence.timed or bool(loop.command or loop.agent)
