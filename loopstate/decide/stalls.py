"""Loops that are refused again and again, for a cause that nobody has been told of."""

from __future__ import annotations

from loopstate.decide import pauses
from loopstate.decide.situation import Refusal, Situation
from loopstate.model.clock import DAY
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.ledger import Stall
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.reasons import traits
from loopstate.model.terms import Reason

_WORTH_TELLING = DAY  # a budget, a cooldown or a lease ends sooner by itself


def after_refusal(situation: Situation, loop: Loop, refusal: Refusal) -> Stall | None:
    stall = situation.ledger.stalls.get(loop.id)
    if traits(refusal.reason).is_schedule:
        return stall
    if traits(refusal.reason).is_told:
        return None
    if refusal.reason == Reason.PAUSED and not _seems_resumed(situation, loop):
        return None
    if pauses.paused_scopes(situation).intersection(refusal.blocked_by):
        return None  # it waits for a loop that a person has stopped
    since = min(stall.since, situation.now) if stall else situation.now
    if situation.now - since < _WORTH_TELLING:
        return Stall(since, refusal.blocked_by)
    cause = " ".join([refusal.reason, *refusal.blocked_by])
    if stall and stall.cause == cause:
        return stall
    return Stall(since, refusal.blocked_by, cause, refusal.headline)


def _seems_resumed(situation: Situation, loop: Loop) -> bool:
    """Say whether only typed pauses whose lines are gone hold a loop.

    Whoever typed a pause may think that deleting the line has ended it.
    """
    shown = {line.loop for line in situation.pause_lines}
    held = [pause for pause in situation.ledger.pauses if pause.loop in (loop.id, EVERY_LOOP)]
    return bool(held) and all(pause.typed and pause.loop not in shown for pause in held)


def notices(situation: Situation) -> list[Notice]:
    """List a notice for each cause of a stall, however many loops it stops."""
    loops_by_cause: dict[str, list[str]] = {}
    for loop in situation.policy.by_priority():
        stall = situation.ledger.stalls.get(loop.id)
        if stall and stall.cause and loop.enabled:
            loops_by_cause.setdefault(stall.cause, []).append(loop.id)
    return [_notice(situation, cause, loops) for cause, loops in loops_by_cause.items()]


def _notice(situation: Situation, cause: str, loops: list[str]) -> Notice:
    stall = situation.ledger.stalls[loops[0]]
    return Notice(
        ItemKind.STALLED,
        key=cause,
        text=f"{', '.join(loops)}: refused for over a day, because {stall.message}.",
        step=f"`loopstate check {loops[0]} --dry-run` says what must change.",
        loop=loops[0],
        since=stall.since,
    )
