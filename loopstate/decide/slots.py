"""Which slot a call belongs to, and whether that slot has had its run."""

from __future__ import annotations

from loopstate.decide.situation import DEFER, SKIP, Refusal, Request, Situation
from loopstate.model.clock import DAY
from loopstate.model.policy import Loop


def slot_for(s: Situation, loop: Loop, request: Request) -> float | None:
    """The latest slot. Missed ones collapse into it, and a call slightly early gets the next."""
    if not loop.cadence:
        return None
    early = 0 if request.manual or request.punctual else loop.cadence.early
    return loop.cadence.latest(s.now + early, s.tz)


def last_served(s: Situation, loop: Loop) -> float | None:
    """An entry that the agent logged on its own serves the slot in which it lies."""
    lease = s.ledger.run_of(loop.id)
    # Entries dated ahead can crowd gated runs out of the newest, so the ledger is asked too.
    runs = s.history.past(loop.id, s.now) + [run for run in s.ledger_runs if run.loop == loop.id]
    times = [lease.slot] if lease else []
    times += [run.slot if run.lease is not None else run.at for run in runs]
    # A slot far ahead was served under a clock that was wrong, and must not silence the loop.
    return max((at for at in times if at is not None and at <= s.now + DAY), default=None)


def next_start(s: Situation, loop: Loop) -> float | None:
    """When the schedule next lets the loop run: now, if it is due."""
    if not loop.cadence:
        return None
    slot, served = loop.cadence.latest(s.now, s.tz), last_served(s, loop)
    due = slot is not None and (served is None or served < slot)
    at = s.now if due else loop.cadence.following(max(s.now, served or 0), s.tz)
    return loop.active_hours.opens(at, s.tz) if at and loop.active_hours else at


def not_due(s: Situation, loop: Loop, request: Request) -> Refusal | None:
    if request.manual or not loop.cadence:
        return None
    slot, served = slot_for(s, loop, request), last_served(s, loop)
    if slot is None:
        return Refusal(SKIP, "not-due", f"its cadence never fires ({loop.place('cadence')})")
    if served is None or served < slot:
        return None
    following = loop.cadence.following(max(slot, served), s.tz)
    message = f"its {s.when(slot)} slot has had its run"
    if following:
        message += f"\nthe next is at {s.when(following)}; --manual runs it now"
    return Refusal(SKIP, "not-due", message, following)


def outside_window(s: Situation, loop: Loop, request: Request) -> Refusal | None:
    if request.manual or not loop.active_hours:
        return None
    if (opens := loop.active_hours.opens(s.now, s.tz)) <= s.now:
        return None
    return Refusal(DEFER, "outside-window", f"its active hours start at {s.when(opens)}", opens)
