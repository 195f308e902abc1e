"""When the scheduler asks the gate about a loop, and what it remembers of the answer."""

from __future__ import annotations

from loopstate.decide import leases, slots
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.claims import Claim
from loopstate.model.ledger import Tick
from loopstate.model.policy import Loop
from loopstate.model.terms import Driver, Mode, Reason, Verdict

# What these wait for can end at any moment, and asking again costs nothing.
_ASK_AGAIN_AT_ONCE = (Reason.COLLISION, Reason.PRIORITY, Reason.DEPENDENCY)


def request_for(loop: Loop, checkout: str = "") -> Request:
    claim = Claim(loop.id, list(loop.targets), list(loop.paths))
    return Request(
        claim, punctual=True, driver=Driver.RUN, checkout="" if loop.worktree else checkout
    )


def occupant(situation: Situation, loop: Loop, request: Request) -> str | None:
    """The loop that is acting in the checkout, if this one would act there too.

    Two in one checkout would commit each other's half-written files, so they take turns.
    """
    if not request.checkout or leases.mode_for(situation, loop) != Mode.ACT:
        return None
    for lease in situation.ledger.runs:
        if lease.checkout == request.checkout:
            return lease.holder
    return None


def memory_of(situation: Situation, loop: Loop) -> Tick:
    """What the scheduler knows of the loop, now that it has seen it."""
    tick = situation.ledger.ticks.get(loop.id) or Tick(situation.now)
    if tick.first_seen > situation.now:  # the clock has stepped back
        return tick.but(first_seen=situation.now)
    return tick


def is_due(situation: Situation, loop: Loop) -> bool:
    """A loop that has never run is first due at the slot after the scheduler first sees it."""
    slot = slots.slot_for(situation, loop, request_for(loop))
    if slot is None:
        return False
    tick = memory_of(situation, loop)
    served = slots.last_served(situation, loop)
    if slots.is_served(slot, served) or (served is None and slot < tick.first_seen):
        return False
    return not _awaits_retry(situation, loop, tick)


def _awaits_retry(situation: Situation, loop: Loop, tick: Tick) -> bool:
    if not tick.retry_at or tick.retry_policy != _hours_of(loop):
        return False
    return tick.refused_at <= situation.now < tick.retry_at  # unless the clock has stepped back


def _hours_of(loop: Loop) -> str:
    hours = loop.active_hours
    if not hours:
        return "always"
    return f"{hours.start}-{hours.end} {hours.weekdays} {hours.zone}"


def is_news(situation: Situation, loop: Loop, refusal: Refusal) -> bool:
    """A refusal is logged once for each slot and reason."""
    return refusal.reason not in _logged_reasons(situation, loop)


def memory_after(situation: Situation, loop: Loop, refusal: Refusal) -> Tick:
    retry_at = None
    if refusal.verdict == Verdict.DEFER and refusal.reason not in _ASK_AGAIN_AT_ONCE:
        retry_at = refusal.retry_at
    return memory_of(situation, loop).but(
        slot=slots.slot_for(situation, loop, request_for(loop)),
        logged_reasons=list(dict.fromkeys([*_logged_reasons(situation, loop), refusal.reason])),
        retry_at=retry_at,
        retry_policy=_hours_of(loop),
        refused_at=situation.now,
    )


def _logged_reasons(situation: Situation, loop: Loop) -> list[str]:
    tick = memory_of(situation, loop)
    if tick.slot != slots.slot_for(situation, loop, request_for(loop)):
        return []
    return tick.logged_reasons


def next_event(situation: Situation, loops: list[Loop]) -> float:
    """The next instant at which the clock alone can make a loop due."""
    times: list[float | None] = [situation.history.day_end]
    for loop in loops:
        if loop.cadence:
            times.append(loop.cadence.following(situation.now, situation.tz))
    for tick in situation.ledger.ticks.values():
        times.append(tick.retry_at)
    for claim in (*situation.ledger.leases, *situation.waits):
        if claim.expires:
            times.append(claim.expires + situation.skew)
    return min(at for at in times if at and at > situation.now)
