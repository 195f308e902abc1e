"""The rows that keep a loop from work which awaits a person's review."""

from __future__ import annotations

from loopstate.decide import slots
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.candidates import Candidate
from loopstate.model.policy import Loop
from loopstate.model.proposals import Proposal
from loopstate.model.terms import Reason, Verdict
from loopstate.model.wording import plural


def refusal(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    """Defer a loop whose proposals have piled up, or that asks again for the target of one."""
    if request.is_try:
        return None
    proposals = situation.ledger.open_proposals(loop.id)
    limit = loop.max_open if "max_open" in loop.places else situation.policy.max_open
    if limit is not None and len(proposals) >= limit:
        message = (
            f"it has {plural(len(proposals), 'proposal')} open, and `max_open` is {limit}\n"
            "`loopstate review` lists them"
        )
        return _deferral(situation, loop, request, message)
    if loop.when or request.picks:  # their fingerprints tell old work from new
        return None
    named = [target for target in request.claim.targets if target not in loop.targets]
    for proposal in proposals:
        if named and proposal.target.casefold() in situation.links.names_of_all(named):
            return for_answered_work(situation, loop, request, proposal)
    return None


def answer_to(situation: Situation, loop: Loop, candidate: Candidate) -> Proposal | None:
    """Find the open proposal that was made for a candidate as it now stands."""
    for proposal in situation.ledger.open_proposals(loop.id):
        if proposal.work.get(candidate.key) == candidate.fingerprint:
            return proposal
    return None


def for_answered_work(
    situation: Situation, loop: Loop, request: Request, proposal: Proposal
) -> Refusal:
    message = (
        f"proposal {proposal.id} answers this work, and awaits review\n"
        f"`loopstate review {proposal.id}` shows it"
    )
    return _deferral(situation, loop, request, message)


def _deferral(situation: Situation, loop: Loop, request: Request, message: str) -> Refusal:
    retry_at = slots.following(situation, loop, request)
    return Refusal(Verdict.DEFER, Reason.AWAITING_REVIEW, message, retry_at)
