"""The slots that found no work, and what starting an agent for them would have cost."""

from __future__ import annotations

from loopstate.audit.tally import Tally
from loopstate.model.names import PATTERNS
from loopstate.model.record import Record

_USUAL_NO_OP = min(pattern.no_op_tokens for pattern in PATTERNS.values())


class IdleSlots(Record):
    loop: str
    slots: int
    tokens_each: int  # this and the next are estimates
    tokens_saved: int


def idle_slots(tally: Tally) -> list[IdleSlots]:
    found = []
    for loop in tally.refusals.counts:
        slots = tally.refusals.idle_slots(loop)
        if slots:
            each = _cost_of_finding_nothing(tally, loop)
            found.append(IdleSlots(loop, slots, each, slots * each))
    return found


def _cost_of_finding_nothing(tally: Tally, loop: str) -> int:
    """Runs that had work cost far more, and their mean would flatter the saving."""
    totals = tally.loops.get(loop)
    if totals and totals.no_op_runs:
        return totals.no_op_tokens // totals.no_op_runs
    if loop in PATTERNS:
        return PATTERNS[loop].no_op_tokens
    return _USUAL_NO_OP
