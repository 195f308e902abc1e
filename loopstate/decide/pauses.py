"""Whether the kill switch, a pause or its own setting stops a loop."""

from __future__ import annotations

from loopstate.decide.situation import Refusal, Situation
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.terms import Reason, Verdict


def paused_scopes(situation: Situation) -> set[str]:
    """List the paused loops, with EVERY_LOOP if the kill switch is on."""
    shown = {line.loop for line in situation.pause_lines}
    return shown | {pause.loop for pause in situation.ledger.pauses}


def refusal(situation: Situation, loop: Loop) -> Refusal | None:
    scopes = paused_scopes(situation)
    if situation.machine.pause:
        message = f"{of_the_machine(situation)}\n`loopstate resume --all` ends that"
        return Refusal(Verdict.SKIP, Reason.PAUSED, message, _free_at(situation, loop))
    if EVERY_LOOP in scopes:
        message = _explained(situation, EVERY_LOOP, "the kill switch is on")
        message += "\n`loopstate resume` turns it off"
        return Refusal(Verdict.SKIP, Reason.PAUSED, message, _free_at(situation, loop))
    if loop.id in scopes:
        message = _explained(situation, loop.id, "it is paused")
        message += f"\n`loopstate resume {loop.id}` ends that"
        retry_at = _free_at(situation, loop)
        return Refusal(Verdict.SKIP, Reason.PAUSED, message, retry_at, own_pause=True)
    doubt = situation.project.doubt_that_stops(loop.id)
    if doubt:
        message = f"it may be paused or switched off ({doubt.place})\n{doubt.message}"
        return Refusal(Verdict.SKIP, Reason.PAUSED, message, own_pause=doubt.loop == loop.id)
    if not loop.enabled:
        message = f"it is switched off ({loop.place('enabled')})"
        return Refusal(Verdict.SKIP, Reason.PAUSED, message, own_pause=True)
    return None


def of_the_machine(situation: Situation) -> str:
    """Put the pause of `pause --all` into words, if it is in force."""
    pause = situation.machine.pause
    if not pause:
        return ""
    text = "all listed repositories are paused"
    if pause.until:
        text += f" until {situation.when(pause.until)}"
    return f"{text} ({pause.reason})" if pause.reason else text


def end_of(situation: Situation, scope: str) -> float | None:
    """Find when a pause ends by itself. A line that somebody typed has no end."""
    pause = situation.ledger.pause_of(scope)
    if not pause or any(line.loop == scope and not line.id for line in situation.pause_lines):
        return None
    return pause.until


def _free_at(situation: Situation, loop: Loop) -> float | None:
    ends = [end_of(situation, scope) for scope in paused_scopes(situation) & {EVERY_LOOP, loop.id}]
    if situation.machine.pause:
        ends.append(situation.machine.pause.until)
    if None in ends or not loop.enabled:
        return None
    return max(end or 0 for end in ends)


def _explained(situation: Situation, scope: str, fact: str) -> str:
    end = end_of(situation, scope)
    if end:
        fact += f" until {situation.when(end)}"
    for line in situation.pause_lines:
        if line.loop == scope:
            return f"{fact} ({line.place})"
    return (
        f"{fact} (in the ledger)\n"
        "no file here shows it, but a pause does not end because its line is gone"
    )
