"""When the scheduler asks the gate about a loop, and what it remembers of the answer."""

from __future__ import annotations

from loopstate.decide import dependencies, granting, slots
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.claims import Claim
from loopstate.model.clock import MINUTE
from loopstate.model.ledger import SchedulerMemory
from loopstate.model.policy import Loop
from loopstate.model.reasons import traits
from loopstate.model.record import Record
from loopstate.model.results import Instant, instant
from loopstate.model.terms import Driver, Mode, Reason, Verdict
from loopstate.model.word import Word

_ASK_A_PREFLIGHT_AGAIN = 50  # seconds, so at the next of a tick each minute
_TICK_LATENESS = MINUTE


class Newness(Word):
    NEW = "new"
    EDITED = "edited"


class FirstSlot(Record):
    """A loop that waits for the first slot of a cadence that is new to the scheduler."""

    loop: str
    reason: Newness
    next_run: Instant | None


def request_for(loop: Loop, checkout: str = "") -> Request:
    claim = Claim(loop.id, list(loop.targets), list(loop.paths))
    if loop.worktree:
        checkout = ""
    return Request(claim, punctual=True, is_scheduled=True, driver=Driver.RUN, checkout=checkout)


def occupant(situation: Situation, loop: Loop, request: Request) -> str | None:
    """Name the loop that is acting in the checkout, if this one would act there too.

    Two in one checkout would commit each other's half-written files, so they take turns.
    """
    if not request.checkout or granting.mode_for(situation, loop) != Mode.ACT:
        return None
    return loop_in(situation, request.checkout)


def loop_in(situation: Situation, checkout: str) -> str | None:
    for lease in situation.ledger.runs:
        if lease.checkout == checkout:
            return lease.holder
    return None


def memory_of(situation: Situation, loop: Loop) -> SchedulerMemory:
    """Return what the scheduler knows of the loop, now that it has seen it."""
    now = situation.now
    memory = situation.ledger.scheduled.get(loop.id) or SchedulerMemory(now)
    cadence = f"{loop.cadence_text} {situation.policy.timezone}"
    if memory.cadence != cadence:
        if memory.cadence or _last_ran_off_its_cadence(situation, loop):
            memory = memory.but(edited_at=now)
        memory = memory.but(cadence=cadence)
    # The clock may have stepped back.
    return memory.but(first_seen=min(memory.first_seen, now), edited_at=min(memory.edited_at, now))


def _last_ran_off_its_cadence(situation: Situation, loop: Loop) -> bool:
    """Say whether a loop's last run served a slot that its cadence does not have.

    That shows an edit from before the scheduler knew the loop.
    """
    runs = situation.history.past(loop.id, situation.now)
    if not loop.cadence or not runs or runs[-1].slot is None:
        return False
    return loop.cadence.latest(runs[-1].slot, situation.tz) != runs[-1].slot


def is_due(situation: Situation, loop: Loop) -> bool:
    slot = _slot(situation, loop)
    if slot is None or awaited_retry(situation, loop):
        return False
    if loop.only_follows:
        return True
    if slots.is_served(slot, slots.last_served(situation, loop)):
        return False
    if slots.is_forfeit(situation, loop, slot):
        return False
    return not _newness(situation, loop, memory_of(situation, loop), slot)


def _slot(situation: Situation, loop: Loop) -> float | None:
    """Find the latest slot. With no cadence, the run that the loop follows stands for one."""
    if not loop.only_follows:
        return slots.slot_for(situation, loop, request_for(loop))
    cue = dependencies.cue(situation, loop)
    return int(cue.at) if cue else None  # the log keeps whole seconds


def first_slot(situation: Situation, loop: Loop) -> FirstSlot | None:
    """Say why a loop is not due although its latest slot has had no run, and when it will be."""
    slot = slots.slot_for(situation, loop, request_for(loop))
    if not loop.cadence or slot is None:
        return None
    newness = _newness(situation, loop, memory_of(situation, loop), slot)
    if not newness:
        return None
    following = loop.cadence.following(situation.now, situation.tz)
    if following and loop.active_hours:
        following = loop.active_hours.opens(following, situation.tz)
    return FirstSlot(loop.id, newness, instant(following))


def _newness(
    situation: Situation, loop: Loop, memory: SchedulerMemory, slot: float
) -> Newness | None:
    """Say whether a slot is passed over because the loop is new or was edited.

    A slot from before the scheduler saw a new loop, or an edit, was never meant to run.
    """
    if slot <= memory.edited_at - _TICK_LATENESS:
        return Newness.EDITED
    if slot < memory.first_seen and slots.last_served(situation, loop) is None:
        return Newness.NEW
    return None


def awaited_retry(situation: Situation, loop: Loop) -> float | None:
    """Return the time before which the scheduler does not ask again, after a refusal."""
    memory = situation.ledger.scheduled.get(loop.id)
    if not memory or not memory.retry_at or memory.retry_policy != _hours_of(loop):
        return None
    if memory.refused_at <= situation.now < memory.retry_at:  # unless the clock has stepped back
        return memory.retry_at
    return None


def _hours_of(loop: Loop) -> str:
    hours = loop.active_hours
    if not hours:
        return "always"
    return f"{hours.start}-{hours.end} {hours.weekdays} {hours.zone}"


def is_news(situation: Situation, loop: Loop, refusal: Refusal) -> bool:
    """Say whether a refusal is still to be logged.

    A refusal is logged once for each slot and reason.
    """
    return refusal.reason not in _logged_reasons(situation, loop)


def memory_after(
    situation: Situation, loop: Loop, refusal: Refusal, after_preflight: bool = False
) -> SchedulerMemory:
    retry_at = None
    if after_preflight and refusal.reason != Reason.NO_WORK:
        retry_at = situation.now + _ASK_A_PREFLIGHT_AGAIN  # which may find another candidate
    elif refusal.verdict == Verdict.DEFER and not traits(refusal.reason).is_asked_again:
        retry_at = refusal.retry_at
    return memory_of(situation, loop).but(
        slot=_slot(situation, loop),
        logged_reasons=list(dict.fromkeys([*_logged_reasons(situation, loop), refusal.reason])),
        retry_at=retry_at,
        retry_policy=_hours_of(loop),
        refused_at=situation.now if retry_at else 0,  # so that asking again writes nothing
        wake_at=refusal.retry_at if traits(refusal.reason).is_ended_by_the_clock else None,
    )


def _logged_reasons(situation: Situation, loop: Loop) -> list[str]:
    memory = memory_of(situation, loop)
    if memory.slot != _slot(situation, loop):
        return []
    return memory.logged_reasons


def next_event(situation: Situation, loops: list[Loop]) -> float:
    """Find the next instant at which the clock alone can make a loop due."""
    times: list[float | None] = [situation.history.day_end]
    for loop in loops:
        if loop.cadence:
            times.append(loop.cadence.following(situation.now, situation.tz))
    for memory in situation.ledger.scheduled.values():
        times += (memory.retry_at, memory.wake_at)
    for claim in (*situation.ledger.leases, *situation.waits):
        if claim.expires:
            times.append(claim.expires + situation.skew)
    return min(at for at in times if at and at > situation.now)
