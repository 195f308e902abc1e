"""A cron line restricts both the day of the month and the day of the week.

Cron joins the two with "or": `0 9 1-7 * mon` fires on each of the first seven days and on every
Monday, not on the first Monday.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.cadence import Cadence
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 0 9 1-7 * mon\n"}
AFTER = {"LOOP.md": "- CI Sweeper: /loop 1st Monday of the month 09:00\n"}


def check(context: Context) -> Findings:
    for loop in context.loops:
        if loop.cadence and _means_either(loop.cadence):
            yield Finding(loop.place("cadence"), _message(loop.cadence_text))
    for each in context.workflows:
        for cron in each.crons:
            if _means_either(cron.cadence) and each.loops(context.policy) and not each.gate_line:
                yield Finding(each.place(cron.line), _message(cron.text))


def _means_either(cadence: Cadence) -> bool:
    return cadence.either_day and bool(cadence.days and cadence.weekdays)


def _message(cron: str) -> str:
    return f"{cron!r} fires on those dates and also on those weekdays; make one of the two *"
