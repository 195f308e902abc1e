"""How often each loop was refused, by whom it was blocked, and how long it waited."""

from __future__ import annotations

from loopstate.audit.totals import MAX_NAMES, MAX_WORD, OTHER
from loopstate.model.clock import HOUR
from loopstate.model.reasons import traits
from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.model.terms import Outcome, Reason

_USUAL_WAIT = HOUR


class RefusalCount(Record):
    loop: str
    outcome: Outcome
    reason: str
    count: int


class Blockage(Record):
    """How often one holder's claims kept a loop out, and for how long in all."""

    blocker: str
    blocked: str
    count: int
    seconds: float


class Refusals(Record):
    counts: dict[str, dict[str, dict[str, int]]] = {}  # by loop, outcome and reason
    blockages: dict[str, dict[str, Blockage]] = {}  # by blocker and blocked loop
    waiting: dict[str, Run] = {}  # each loop's last refusal, until we know when its wait ended
    deferred_seconds: float = 0

    def add(self, refusal: Run) -> None:
        by_outcome = self.counts.setdefault(refusal.loop, {})
        reason = refusal.reason[:MAX_WORD]
        if sum(map(len, by_outcome.values())) >= MAX_NAMES:
            reason = OTHER
        by_reason = by_outcome.setdefault(refusal.kind, {})
        by_reason[reason] = by_reason.get(reason, 0) + 1
        if refusal.blocked_by or refusal.kind == Outcome.DEFERRED:
            self.waiting[refusal.loop] = refusal

    def end_wait(self, loop: str, at: float) -> None:
        """Count a loop's wait.

        A refused loop waits until it next asks or runs, or until the time that it was given.
        """
        refusal = self.waiting.pop(loop)
        seconds = max(0, min(at, _latest_end_of_wait(refusal)) - refusal.at)
        if refusal.kind == Outcome.DEFERRED:
            self.deferred_seconds += seconds
        for blocker in refusal.blocked_by:
            if blocker == loop:
                continue
            by_loop = self.blockages.setdefault(blocker, {})
            if loop not in by_loop:
                by_loop[loop] = Blockage(blocker, loop, count=0, seconds=0)
            by_loop[loop].count += 1
            by_loop[loop].seconds += seconds

    def end_all_waits(self, at: float) -> None:
        for loop in list(self.waiting):
            self.end_wait(loop, at)

    def total(self, loop: str, outcome: Outcome) -> int:
        by_reason = self.counts.get(loop, {}).get(outcome, {})
        return sum(by_reason.values())

    def idle_slots(self, loop: str) -> int:
        return self.counts.get(loop, {}).get(Outcome.SKIPPED, {}).get(Reason.NO_WORK, 0)

    def listed_counts(self) -> list[RefusalCount]:
        listed = []
        for loop, by_outcome in self.counts.items():
            for outcome, by_reason in sorted(by_outcome.items()):
                for reason, count in sorted(by_reason.items()):
                    listed.append(RefusalCount(loop, Outcome(outcome), reason, count))
        return listed

    def listed_blockages(self) -> list[Blockage]:
        listed: list[Blockage] = []
        for by_loop in self.blockages.values():
            listed += by_loop.values()
        return sorted(listed, key=lambda blockage: (blockage.blocker, blockage.blocked))


def _latest_end_of_wait(refusal: Run) -> float:
    if not refusal.retry_at:
        return refusal.at + _USUAL_WAIT
    if traits(refusal.reason).is_about_a_claim:
        # The claim that is in the way can outlast the time to retry.
        return max(refusal.retry_at, refusal.at + _USUAL_WAIT)
    return max(refusal.retry_at, refusal.at)
