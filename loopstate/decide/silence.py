"""Which loops nothing asks the gate about any more, although their slots go by."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from loopstate.decide import pauses, rate_limits, starts
from loopstate.decide.situation import Situation
from loopstate.model.clock import HOUR
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.wording import plural

_MAX_MISSED_SLOTS = 1000
_LATENESS = HOUR  # a hosted cron can start a slot this late


def last_heard(situation: Situation, loop: Loop) -> float:
    """Find a loop's latest run or refusal, or the time that a refusal told it to wait for.

    That is 0 if it was never heard from.
    """
    times = [
        situation.history.heard.get(loop.id, 0),
        situation.ledger.heard.get(loop.id, 0),
    ]
    for notes in situation.project.notes:
        if notes.loop == loop.id and notes.last_run and notes.last_run <= situation.now:
            times.append(notes.last_run)
    memory = situation.ledger.scheduled.get(loop.id)
    if memory:
        times += (memory.first_seen, memory.edited_at, memory.retry_at or 0)
    return max(times)


def is_expected(situation: Situation, loop: Loop) -> bool:
    """Say whether a loop should be heard from, since nothing would explain its silence."""
    if not loop.cadence or pauses.refusal(situation, loop) or situation.ledger.run_of(loop.id):
        return False
    return not rate_limits.holds_on(situation, loop)


def missed_slots(
    situation: Situation, loop: Loop, heard: float, schedulers_lateness: float = _LATENESS
) -> Iterator[float]:
    """Yield the slots since `heard` for which a call is overdue."""
    if not loop.cadence:
        return iter(())
    lateness = schedulers_lateness
    if not (loop.can_be_started and loop.id in situation.ledger.scheduled):
        # A `/loop 1d` or a cron line keeps its own time of day, however far that is from our slot.
        slot = loop.cadence.latest(heard + loop.cadence.early, situation.tz) or heard
        after_its_slot = max(heard - slot, 0)
        lateness = min(after_its_slot, loop.cadence.every) + _LATENESS
    excused = situation.ledger.excused_until
    start = max(heard + loop.cadence.early, excused.get(loop.id, 0), excused.get(EVERY_LOOP, 0))
    return starts.starts(loop, start, situation.now - lateness, situation.tz)


def notice(situation: Situation, loop: Loop, heard: float) -> Notice | None:
    """Make the notice for a loop that has missed slots.

    A loop that was never heard from has not been set up, and misses nothing.
    """
    if not heard:
        return None
    missed = list(islice(missed_slots(situation, loop, heard), _MAX_MISSED_SLOTS))
    if not missed:
        return None
    count = plural(len(missed), "slot")
    if len(missed) == _MAX_MISSED_SLOTS:
        count = f"at least {count}"
    return Notice(
        ItemKind.SILENT_LOOP,
        key=loop.id,
        text=f"{loop.id} has missed {count}, from {situation.when(missed[0])} on.",
        step=f"Check whatever starts it. If it is to rest, run `loopstate pause {loop.id}`.",
        loop=loop.id,
        since=missed[0],
        place=loop.place("cadence"),
    )
