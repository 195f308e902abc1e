"""Which slot a call belongs to, and whether that slot has had its run."""

from __future__ import annotations

from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.clock import DAY
from loopstate.model.policy import Loop
from loopstate.model.terms import Outcome, Reason, Verdict


def slot_for(situation: Situation, loop: Loop, request: Request) -> float | None:
    """Find the slot that a call belongs to, which is the latest.

    Missed ones collapse into it, and a call slightly early gets the next.
    """
    if not loop.cadence or request.is_try:
        return None
    if request.manual or request.punctual:
        return loop.cadence.latest(situation.now, situation.tz)
    return loop.cadence.latest(situation.now + loop.cadence.early, situation.tz)


def last_served(situation: Situation, loop: Loop, counts_idle: bool = True) -> float | None:
    """Find the latest slot that has had its run, or has found no work.

    An agent's own entry serves the slot that it is in. A run that the provider turned away serves
    none, so that an outage does not cost a daily loop its day.
    """
    times = []
    if counts_idle and loop.id in situation.ledger.idle:
        times.append(situation.ledger.idle[loop.id].slot)
    lease = situation.ledger.run_of(loop.id)
    if lease:
        times.append(lease.slot)
    # Entries dated ahead can crowd gated runs out of the newest, so the ledger is asked too.
    in_ledger = situation.ledger_runs_of(loop.id)
    for run in situation.history.past(loop.id, situation.now) + in_ledger:
        if run.kind != Outcome.RATE_LIMITED:
            times.append(run.at if run.lease is None else run.slot)
    # A slot far ahead was served under a clock that was wrong, and must not silence the loop.
    plausible = [at for at in times if at is not None and at <= situation.now + DAY]
    return max(plausible, default=None)


def is_served(slot: float, served: float | None) -> bool:
    return served is not None and slot <= served


def is_forfeit(situation: Situation, loop: Loop, slot: float) -> bool:
    """Say whether one of the loop's own caps kept a slot from running in that cap's period."""
    return slot < situation.ledger.forfeit_at.get(loop.id, 0) <= situation.now


def following(situation: Situation, loop: Loop, request: Request) -> float | None:
    """Find the slot after the one that a request would serve."""
    slot = slot_for(situation, loop, request)
    if not loop.cadence or slot is None:
        return None
    return loop.cadence.following(slot, situation.tz)


def not_due(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    if request.manual or not loop.cadence:
        return None
    slot = slot_for(situation, loop, request)
    if slot is None:
        message = f"its cadence never fires ({loop.place('cadence')})"
        return Refusal(Verdict.SKIP, Reason.NOT_DUE, message)
    # An event may have brought work since the slot had none, and no later call may come soon.
    served = last_served(situation, loop, counts_idle=not request.backstop)
    if is_served(slot, served):
        message = f"its {situation.when(slot)} slot has had its run"
    elif is_forfeit(situation, loop, slot):
        message = f"its cap had no room for its {situation.when(slot)} slot"
    else:
        return None
    following = loop.cadence.following(max(served or slot, slot), situation.tz)
    idle = situation.ledger.idle.get(loop.id)
    if idle and idle.slot == slot:
        message = f"its {situation.when(slot)} slot had no work"
    if following:
        message += f"\nthe next is at {situation.when(following)}; --manual runs it now"
    return Refusal(Verdict.SKIP, Reason.NOT_DUE, message, retry_at=following)


def outside_window(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    if request.manual or not loop.active_hours:
        return None
    opens = loop.active_hours.opens(situation.now, situation.tz)
    if opens <= situation.now:
        return None
    message = f"its active hours start at {situation.when(opens)}"
    return Refusal(Verdict.DEFER, Reason.OUTSIDE_WINDOW, message, retry_at=opens)
