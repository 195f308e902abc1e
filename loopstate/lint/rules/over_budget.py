"""Today's spend has passed a cap.

The gate skips the loop until tomorrow. Find the run that overshot.
"""

from loopstate.decide.caps import overruns
from loopstate.lint.context import Context
from loopstate.lint.examples import budget, log
from loopstate.lint.findings import Finding, Findings
from loopstate.model.history import Spend
from loopstate.model.terms import Severity
from loopstate.model.wording import amount

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = budget("CI Sweeper | 96 | 1M") | log("09:00", tokens=1_200_000)
AFTER = budget("CI Sweeper | 96 | 1M") | log("09:00", tokens=200_000)


def check(context: Context) -> Findings:
    history = context.situation.history
    today = {name: Spend(tokens=history.tokens_today(name)) for name in history.charges}
    switched_on = {loop.id for loop in context.loops}
    for overrun in overruns(context.policy, today):
        cap = overrun.cap
        if cap.place and (cap.loop is None or cap.loop in switched_on):
            spent = f"{cap.loop or 'all loops'} spent {amount(overrun.used)} tokens today"
            yield Finding(cap.place, f"{spent}, and the cap is {amount(cap.limit)}")
