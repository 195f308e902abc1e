"""Is a loop worth it? What became of its proposals, and what each accepted one cost."""

from __future__ import annotations

from collections import Counter

from loopstate.audit.totals import Totals
from loopstate.model.policy import Loop
from loopstate.model.proposals import IGNORED, SELF_LANDED, Proposal, ProposalState
from loopstate.model.record import Record
from loopstate.model.terms import Level

# Advice rests on a loop's newest results, whatever the audit's period.
_JUDGED_ON = 20
_FEWEST_RESULTS = 10
_POOR_SHARE = 0.2
_EARNS_L3 = 19


class Worth(Record):
    accepted: int = 0
    rejected: int = 0
    open: int = 0
    withdrawn: int = 0
    tokens_per_accepted: int | None = None
    usd_per_accepted: float | None = None
    advice: str | None = None

    @property
    def count(self) -> int:
        return self.accepted + self.rejected + self.open + self.withdrawn


def of_period(
    proposals: list[Proposal], older: list[dict[str, int]], totals: Totals, since: float | None
) -> Worth:
    """Count the proposals that are open or were settled in a period, against all of its runs.

    `older` counts those that the ledger no longer has one by one.
    """
    counted = [each for each in proposals if each.is_open or each.settled_at >= (since or 0)]
    counts: Counter[str] = Counter(each.state for each in counted)
    if since is None:
        for more in older:
            counts.update(more)
    worth = Worth(
        accepted=counts[ProposalState.ACCEPTED],
        rejected=counts[ProposalState.REJECTED],
        open=counts[ProposalState.OPEN],
        withdrawn=counts[ProposalState.WITHDRAWN],
    )
    if not worth.accepted:
        return worth
    # A fix that was made before the period, and accepted in it, was not free.
    accepted = [each for each in counted if each.state == ProposalState.ACCEPTED]
    earlier = [each for each in accepted if each.made_at < (since or 0)]
    tokens = (totals.tokens or 0) + sum(each.tokens or 0 for each in earlier)
    cost = totals.cost + sum(each.cost or 0 for each in earlier)
    if tokens:
        worth.tokens_per_accepted = round(tokens / worth.accepted)
    if cost:
        worth.usd_per_accepted = round(cost / worth.accepted, 6)
    return worth


def advice(loop: Loop, proposals: list[Proposal]) -> str | None:
    """Say that a loop should be switched off, or has earned L3, if people's verdicts show that."""
    judged = [each for each in proposals if _is_a_persons_verdict(each)][-_JUDGED_ON:]
    if len(judged) < _FEWEST_RESULTS or not loop.enabled:
        return None
    accepted = sum(each.state == ProposalState.ACCEPTED for each in judged)
    record = f"{accepted} of its last {len(judged)} fixes were accepted"
    if accepted <= _POOR_SHARE * len(judged):
        return f"Switch {loop.id} off, or rewrite its prompt: {record}."
    if accepted >= _EARNS_L3 and loop.level != Level.L3:
        return f"{loop.id} has earned L3: {record}."
    return None


def _is_a_persons_verdict(proposal: Proposal) -> bool:
    if proposal.state == ProposalState.WITHDRAWN:
        return proposal.reason == IGNORED
    return not proposal.is_open and proposal.reason != SELF_LANDED
