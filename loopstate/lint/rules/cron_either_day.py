"""A cron line restricts both the day of the month and the day of the week.

Cron joins the two with "or": `0 9 1-7 * mon` fires on each of the first seven days and on every
Monday, not on the first Monday. If either field starts with `*`, as `*/2` does, Debian's cron and
loopstate join them with "and", while other schedulers still say "or".
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.cadence import Cadence
from loopstate.model.terms import Severity
from loopstate.read.values.cron import find_cron

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 0 9 1-7 * mon\n"}
AFTER = {"LOOP.md": "- CI Sweeper: /loop 1st Monday of the month 09:00\n"}


def check(context: Context) -> Findings:
    for loop in context.loops:
        if loop.cadence and _has_both(loop.cadence_text):
            yield Finding(loop.place("cadence"), _message(loop.cadence_text, loop.cadence))
    for each in context.workflows:
        for cron in each.crons:
            if _has_both(cron.text) and each.loops(context.policy) and not each.gate_line:
                yield Finding(each.place(cron.line), _message(cron.text, cron.cadence))


def _has_both(cron: str) -> bool:
    fields = (find_cron(cron) or "").split()
    return len(fields) == 5 and not {fields[2], fields[4]} & {"*", "?", "*/1"}


def _message(cron: str, cadence: Cadence) -> str:
    meaning = "on those dates and also on those weekdays"
    if not cadence.either_day:
        meaning = "only when both its date and its weekday fit, but elsewhere when either does"
    return f"{cron!r} fires {meaning}; make one of the two *"
