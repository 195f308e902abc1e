"""Whether the kill switch, a pause or its own setting stops a loop."""

from __future__ import annotations

from loopstate.decide.situation import Refusal, Situation
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.terms import Reason, Verdict


def paused_scopes(situation: Situation) -> set[str]:
    """The paused loops, with EVERY_LOOP if the kill switch is on."""
    shown = {line.loop for line in situation.pause_lines}
    return shown | {pause.loop for pause in situation.ledger.pauses}


def refusal(situation: Situation, loop: Loop) -> Refusal | None:
    scopes = paused_scopes(situation)
    if EVERY_LOOP in scopes:
        message = _explained(situation, EVERY_LOOP, "the kill switch is on")
        return Refusal(Verdict.SKIP, Reason.PAUSED, f"{message}\n`loopstate resume` turns it off")
    if loop.id in scopes:
        message = _explained(situation, loop.id, "it is paused")
        message += f"\n`loopstate resume {loop.id}` ends that"
        return Refusal(Verdict.SKIP, Reason.PAUSED, message, own_pause=True)
    doubt = situation.project.doubt_that_stops(loop.id)
    if doubt:
        message = f"it may be paused or switched off ({doubt.place})\n{doubt.message}"
        return Refusal(Verdict.SKIP, Reason.PAUSED, message, own_pause=doubt.loop == loop.id)
    if not loop.enabled:
        message = f"it is switched off ({loop.place('enabled')})"
        return Refusal(Verdict.SKIP, Reason.PAUSED, message, own_pause=True)
    return None


def _explained(situation: Situation, scope: str, fact: str) -> str:
    for line in situation.pause_lines:
        if line.loop == scope:
            return f"{fact} ({line.place})"
    return (
        f"{fact} (in the ledger)\n"
        "no file here shows it, but a pause does not end because its line is gone"
    )
