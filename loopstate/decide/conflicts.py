"""Claims against claims: collisions, cooldown, and written claims that have gone stale."""

from __future__ import annotations

from collections.abc import Iterator

from loopstate.decide.situation import Refusal, Situation
from loopstate.model.claims import Claim, Comparison, candidate_pairs, overlap
from loopstate.model.clock import DAY, HOUR, MINUTE, span
from loopstate.model.ledger import Lease
from loopstate.model.names import CI_SWEEPER
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.terms import CiState, ClaimKind, Reason, Verdict

RETRY = 5 * MINUTE


class Blocker(Record):
    """Another's claim or wait that stands in a request's way."""

    claim: Claim
    shared: str  # what the two have in common, in words


class Collision(Record):
    high: Claim  # the side with the higher priority
    low: Claim
    shared: str


class StaleClaim(Record):
    claim: Claim
    message: str


def holders(found: list[Blocker]) -> list[str]:
    return list(dict.fromkeys(blocker.claim.holder for blocker in found))


def blockers(situation: Situation, asked: Claim) -> list[Blocker]:
    if not asked.things:
        return []
    return _blockers_among(binding(situation, asked.holder), situation, asked)


def _blockers_among(others: list[Claim], situation: Situation, asked: Claim) -> list[Blocker]:
    if not others:
        return []
    found = []
    comparison = Comparison(asked, situation.links)
    for held in others:
        shared = comparison.shared_with(held)
        if not shared and held.kind == ClaimKind.NPM_LOCK:
            shared = comparison.shared_for_loop_worktree(held)
        if shared:
            found.append(Blocker(held, shared))
    return found


def binding(situation: Situation, holder: str) -> list[Claim]:
    """List others' claims, less what this loop has in writing too and wins by its priority."""
    own = _joined(holder, _written_by(situation, holder))
    winners = None
    if own.things:
        winners = Comparison(own, situation.links)
    rank = situation.policy.rank
    others = []
    for held in situation.claims:
        if held.holder == holder:
            continue
        if winners and held.kind == ClaimKind.WRITTEN and rank(holder) < rank(held.holder):
            held = _less(held, winners)
        others.append(held)
    return others


def _written_by(situation: Situation, holder: str) -> list[Claim]:
    return [claim for claim in situation.project.written if claim.holder == holder]


def _joined(holder: str, claims: list[Claim]) -> Claim:
    whole = Claim(holder)
    for claim in claims:
        whole.targets += claim.targets
        whole.paths += claim.paths
    return whole


def _less(held: Claim, winners: Comparison) -> Claim:
    def is_lost(part: Claim) -> bool:
        return winners.shared_with(part) is not None

    return held.but(
        targets=[target for target in held.targets if not is_lost(Claim(targets=[target]))],
        paths=[path for path in held.paths if not is_lost(Claim(paths=[path]))],
    )


def standing_collisions(situation: Situation, claims: list[Claim]) -> Iterator[Collision]:
    """Yield the collisions among these claims.

    A claim that its holder repeats, as in each entry of a diary, counts once.
    """
    distinct: dict[tuple[str, ...], Claim] = {}
    for claim in claims:
        distinct.setdefault((claim.holder, claim.kind, repr([claim.targets, claim.paths])), claim)
    ranked = sorted(distinct.values(), key=lambda claim: situation.policy.rank(claim.holder))
    for high, low in candidate_pairs(ranked, situation.links):
        shared = overlap(high, low, situation.links)
        if shared:
            yield Collision(high, low, shared)


def whereabouts(situation: Situation, claim: Claim) -> str:
    """Say since when and until when a claim holds, and where to see it."""
    if claim.kind == ClaimKind.WRITTEN:
        return f"claimed at {claim.place}; it holds until that line is removed"
    period = "until it unlocks"
    if claim.expires:
        period = f"until {situation.when(claim.expires)} at the latest"
    if claim.since:
        period = f"since {situation.when(claim.since)}, {period}"
    if isinstance(claim, Lease):
        return f"{period} ({claim.kind} {claim.number})"
    return f"{period} ({claim.place})"


def collision(situation: Situation, asked: Claim) -> Refusal | None:
    found = blockers(situation, asked)
    if not found:
        return None
    return _refusal(situation, asked, found)


def written_collision(situation: Situation, holder: str) -> Refusal | None:
    """Refuse a loop for the first of its own written claims that collides with another's."""
    own = _written_by(situation, holder)
    in_the_way = [blocker.claim for blocker in blockers(situation, _joined(holder, own))]
    for claim in own:
        found = _blockers_among(in_the_way, situation, claim)
        if found:
            return _refusal(situation, claim, found)
    return None


def _refusal(situation: Situation, asked: Claim, found: list[Blocker]) -> Refusal:
    held = found[0].claim
    message = f"{found[0].shared} is held by {held.holder}\n{whereabouts(situation, held)}"
    refusal = Refusal(Verdict.SKIP, Reason.COLLISION, message, blocked_by=holders(found))
    rank = situation.policy.rank
    if any(rank(holder) <= rank(asked.holder) for holder in refusal.blocked_by):
        return refusal
    retry_at = situation.now + RETRY
    if held.expires:
        retry_at = min(retry_at, held.expires + situation.skew)
    return refusal.but(verdict=Verdict.DEFER, retry_at=retry_at)


def cooldown(situation: Situation, asked: Claim) -> Refusal | None:
    period = situation.policy.branch_cooldown
    changes = []
    for target in asked.targets:
        if _is_a_repair_of_red_main(situation, asked.holder, target):
            continue
        for attempt in situation.history.attempts_at(situation.links.names(target)):
            # A change may seem to lie ahead, by another machine's clock.
            is_recent = situation.now - period < attempt.end <= situation.now + period
            if attempt.changed and is_recent and attempt.loop != asked.holder:
                changes.append((attempt.end, attempt.loop, target))
    if not changes:
        return None
    changed_at, loop, target = max(changes)
    rested_at = changed_at + period
    message = (
        f"{loop} changed {situation.links.describe(target)} at {situation.when(changed_at)}\n"
        f"a branch rests for {span(period)}, until {situation.when(rested_at)}"
    )
    return Refusal(Verdict.DEFER, Reason.COOLDOWN, message, retry_at=rested_at, blocked_by=[loop])


def _is_a_repair_of_red_main(situation: Situation, loop: str, target: str) -> bool:
    is_repair = repairs_main(situation.policy, loop, [target])
    return is_repair and situation.project.main_ci.state == CiState.RED


def repairs_main(policy: Policy, loop: str, targets: list[str]) -> bool:
    """Say whether a claim or a run on these targets is CI Sweeper's repair of main."""
    if loop != CI_SWEEPER:
        return False
    return any(target.casefold() in policy.main_names for target in targets)


def stale_claims(situation: Situation) -> Iterator[StaleClaim]:
    """Yield the written claims that have outlived their runs."""
    for claim in situation.project.written:
        age = _age(situation, claim)
        if age > _usual_life(situation, claim):
            what = f"{claim.holder} has claimed {', '.join(claim.things)} for {span(age)}"
            yield StaleClaim(claim, f"{what}; remove the claim if its work is over")


def _age(situation: Situation, claim: Claim) -> float:
    """Work out a written claim's age. A claim with no date is as old as its loop's last run."""
    if claim.since:
        return situation.now - claim.since
    runs = situation.history.past(claim.holder, situation.now)
    if runs:
        return situation.now - runs[-1].end
    return 0


def _usual_life(situation: Situation, claim: Claim) -> float:
    loop = situation.policy.loops.get(claim.holder)
    if loop and loop.cadence:
        return max(2 * loop.cadence.every, 4 * HOUR)
    return DAY
