"""Whether the kill switch, a pause or its own setting stops a loop."""

from __future__ import annotations

from loopstate.decide.situation import Refusal, Situation
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.terms import Reason, Verdict


def paused_scopes(situation: Situation) -> set[str]:
    """The paused loops, with EVERY_LOOP if the kill switch is on."""
    return {pause.loop for pause in situation.project.pauses} | set(situation.ledger.paused)


def refusal(situation: Situation, loop: Loop) -> Refusal | None:
    sources = [(pause.loop, str(pause.place)) for pause in situation.project.pauses]
    sources += [(scope, "in the shared ledger") for scope in situation.ledger.paused]
    for scope, where in sources:
        if scope == EVERY_LOOP:
            message = f"the kill switch is on ({where})\n`loopstate resume` turns it off"
            return Refusal(Verdict.SKIP, Reason.PAUSED, message)
        if scope == loop.id:
            message = f"it is paused ({where})\n`loopstate resume {loop.id}` ends that"
            return Refusal(Verdict.SKIP, Reason.PAUSED, message, own_pause=True)
    if not loop.enabled:
        message = f"it is switched off ({loop.place('enabled')})"
        return Refusal(Verdict.SKIP, Reason.PAUSED, message, own_pause=True)
    return None
