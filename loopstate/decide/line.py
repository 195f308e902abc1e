"""The line of those who wait for a claim. It is served by priority, and then by arrival."""

from __future__ import annotations

from loopstate.decide import conflicts
from loopstate.decide.conflicts import RETRY, Blocker
from loopstate.decide.situation import Refusal, Situation
from loopstate.model.claims import Claim, overlap
from loopstate.model.clock import HOUR, MINUTE
from loopstate.model.ledger import Wait
from loopstate.model.policy import Loop
from loopstate.model.reasons import traits
from loopstate.model.terms import Reason, Verdict

_NOT_YET = float("inf")


def ahead_of(situation: Situation, asked: Claim) -> list[Blocker]:
    """List the waiters that want some of the same things, and come first."""
    waits = situation.waits
    if not waits:
        return []
    rank = situation.policy.rank
    own_turn = (rank(asked.holder), _arrival(situation, asked))
    own_claims = [claim for claim in situation.claims if claim.holder == asked.holder]
    found = []
    for wait in waits:
        if wait.holder == asked.holder or (rank(wait.holder), wait.since or 0) >= own_turn:
            continue
        # Ignore a waiter that is blocked by the asker's own claim: yielding would deadlock both.
        if any(overlap(wait, claim, situation.links) for claim in own_claims):
            continue
        shared = overlap(asked, wait, situation.links)
        if shared:
            found.append(Blocker(wait, shared))
    return found


def _arrival(situation: Situation, asked: Claim) -> float:
    for wait in situation.waits:
        if wait.holder == asked.holder and overlap(asked, wait, situation.links):
            return wait.since or _NOT_YET
    return _NOT_YET


def outranked(situation: Situation, asked: Claim) -> Refusal | None:
    ahead = ahead_of(situation, asked)
    if not ahead:
        return None
    first = ahead[0]
    until = first.claim.expires or situation.now + RETRY
    message = (
        f"{first.claim.holder} is ahead in line for {first.shared}\n"
        f"it keeps its place until {situation.when(until)}"
    )
    return Refusal(
        Verdict.DEFER,
        Reason.PRIORITY,
        message,
        retry_at=min(until, situation.now + RETRY),
        blocked_by=conflicts.holders(ahead),
    )


def deadlock(situation: Situation, asked: Claim) -> Refusal | None:
    """Refuse a wait that would make some owners wait for each other for ever."""
    wanted: dict[str, Claim] = {}
    for wait in situation.waits:
        is_blocking = wait.token or wait.place  # a deferred loop has gone, and holds nobody up
        if is_blocking:
            wanted[wait.holder] = wait
    wanted[asked.holder] = asked
    trails = [[asked.holder]]
    visited = set()
    for trail in trails:
        want = wanted[trail[-1]]
        in_the_way = conflicts.blockers(situation, want) + ahead_of(situation, want)
        for holder in conflicts.holders(in_the_way):
            if holder == asked.holder:
                message = f"Deadlock detected: {' -> '.join([*trail, holder])}"
                return Refusal(Verdict.SKIP, Reason.DEADLOCK, message, blocked_by=trail[1:])
            if holder in wanted and holder not in visited:
                visited.add(holder)
                trails.append([*trail, holder])
    return None


def place_for(situation: Situation, asked: Claim, until: float, token: str = "") -> Wait:
    """Make a place in line. Asking for the same things again keeps the first arrival."""
    since = situation.now
    for wait in situation.ledger.waits:
        if wait.holder == asked.holder and wait.things == asked.things:
            since = wait.since or since
    return Wait(asked.holder, asked.targets, asked.paths, since=since, expires=until, token=token)


def place_after(situation: Situation, loop: Loop, asked: Claim, refusal: Refusal) -> Wait | None:
    """Return the place in line that a loop has once it has been refused."""
    if refusal.verdict == Verdict.DEFER and refusal.is_about_a_claim:
        return place_for(situation, asked, situation.now + _patience(loop))
    rank = situation.policy.rank
    outranks = any(rank(loop.id) < rank(other) for other in refusal.blocked_by)
    if refusal.reason == Reason.COOLDOWN and outranks:
        # Or the lower loop could change the target again and again, and the rest would never end.
        rested_at = refusal.retry_at or situation.now
        return place_for(situation, Claim(loop.id, asked.targets), rested_at + _patience(loop))
    if traits(refusal.reason).keeps_place:
        for wait in situation.ledger.waits:
            if wait.holder == loop.id:
                return wait
    return None


def _patience(loop: Loop) -> float:
    """Work out how long a refused loop keeps its place in line.

    That is long enough for its next call, but a loop that never returns must not block the others.
    """
    two_periods = 2 * loop.cadence.every if loop.cadence else 0
    return min(max(two_periods, 30 * MINUTE), HOUR)
