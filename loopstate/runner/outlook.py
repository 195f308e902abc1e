"""When each loop can next run, if nothing changes but the clock, and what is in its way.

There are no rules here. It asks the decision table, and after each refusal goes on to the time at
which that may end.
"""

from __future__ import annotations

import math

from loopstate.decide import budget, scheduling, table
from loopstate.decide.scheduling import Newness
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.claims import Claim
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.runner.future import Agenda, Future

_MAX_REFUSALS = 50  # a cap of 0 ends each midnight, and is there again


class Outlook(Record):
    at: float | None = None  # None if no time will do
    refusals: list[Refusal] = []  # those on the way there, in order
    why_report_only: str | None = None  # at that time
    # The scheduler's own reasons to wait:
    newness: Newness | None = None
    awaits_retry: bool = False
    awaits_cue: bool = False


def outlooks(present: Situation, loops: list[Loop]) -> dict[str, Outlook]:
    """Work out each loop's outlook.

    A running loop's next run is reckoned as if the runs under way ended now.
    """
    running = {lease.holder for lease in present.ledger.runs}
    found = _look_ahead(Future(present), [loop for loop in loops if loop.id not in running])
    if running:
        afterwards = Future(present)
        for lease in afterwards.ledger.runs:
            afterwards.end_well(lease)
        found |= _look_ahead(afterwards, [loop for loop in loops if loop.id in running])
    return found


def _look_ahead(future: Future, loops: list[Loop]) -> dict[str, Outlook]:
    """Put the clock forward until each loop's outlook is known.

    The loops share one clock, because a copy for each would cost the square of their number.
    """
    found = {loop.id: Outlook() for loop in loops}
    agenda = Agenda()
    for number, loop in enumerate(loops):
        future.see(loop)
        agenda.put(number, future.now)
    while agenda:
        future.advance(agenda.next_time())
        number = agenda.pop()
        loop = loops[number]
        later = _ask(future, loop, found[loop.id])
        if later and len(found[loop.id].refusals) < _MAX_REFUSALS:
            agenda.put(number, math.ceil(later))  # times are shown in whole seconds
    return found


def _ask(future: Future, loop: Loop, outlook: Outlook) -> float | None:
    """Add the answer to the outlook. Returns when to ask again, if that can help."""
    refusal = table.decide(future, loop, _request(future, loop))
    if refusal:
        outlook.refusals.append(refusal)
        return future.may_end_at(loop, refusal)
    if loop.can_be_started:
        first_slot = scheduling.first_slot(future, loop)
        if first_slot:
            outlook.newness = first_slot.reason
            return first_slot.next_run
        retry_at = scheduling.awaited_retry(future, loop)
        if retry_at:
            outlook.awaits_retry = True
            return retry_at
        if loop.only_follows and not scheduling.is_due(future, loop):
            outlook.awaits_cue = True
            return None
    outlook.at = future.now
    outlook.why_report_only = budget.why_report_only(future, loop)
    return None


def _request(future: Future, loop: Loop) -> Request:
    """Make the scheduler's request, or else that of a plain `check` which comes on time."""
    if loop.can_be_started:
        unrest = future.project.unrest
        return scheduling.request_for(loop, unrest.checkout if unrest else "")
    return Request(Claim(loop.id), punctual=True)
