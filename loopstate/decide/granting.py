"""What a run's new lease holds."""

from __future__ import annotations

from loopstate.decide import budget, slots
from loopstate.decide.leases import DEFAULT_LIFE, next_number
from loopstate.decide.situation import Request, Situation
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.terms import Driver, Mode


def new_lease(situation: Situation, loop: Loop, request: Request, run_id: str) -> Lease:
    mode = mode_for(situation, loop)
    ttl = request.ttl or DEFAULT_LIFE
    may_never_finish = request.driver == Driver.CALLER and not request.will_finish
    ends_with_slot = may_never_finish and not request.claim.things
    expires = situation.now + ttl
    if ends_with_slot and not request.ttl:
        expires = min(expires, _gives_way_at(situation, loop))
    return Lease(
        holder=loop.id,
        targets=request.claim.targets,
        paths=request.claim.paths,
        since=situation.now,
        expires=expires,
        number=next_number(situation),
        id=run_id,
        mode=mode,
        reserved=budget.reservation(situation, loop, request),
        slot=slots.slot_for(situation, loop, request),
        ttl=ttl,
        ends_with_slot=ends_with_slot,
        earlier_entry_ids=_agents_entry_ids(situation, loop),
        driver=request.driver,
        checkout=request.checkout if mode == Mode.ACT else "",
        target=target_of(request),
        serves=request.serves,
        agent=request.agent or loop.named_agent,
        is_try=request.is_try,
    )


def target_of(request: Request) -> str:
    """Return the chosen candidate, or else the first target that is claimed."""
    return request.target or next(iter(request.claim.targets), "")


def mode_for(situation: Situation, loop: Loop) -> Mode:
    return Mode.REPORT_ONLY if budget.why_report_only(situation, loop) else Mode.ACT


def _gives_way_at(situation: Situation, loop: Loop) -> float:
    """Find when the loop's next slot can be asked for, and a late run is well under way."""
    if loop.cadence:
        early = loop.cadence.early
        following = loop.cadence.following(situation.now + early, situation.tz)
        if following:
            just_begun = min(loop.cadence.every, DEFAULT_LIFE) / 2
            return max(following - early, situation.now + just_begun)
    return float("inf")


def _agents_entry_ids(situation: Situation, loop: Loop) -> list[str]:
    ids = [run.agent_entry_id or run.stamp for run in situation.history.recent.get(loop.id, ())]
    return [id for id in ids if id]
