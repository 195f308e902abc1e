"""A live lease: whether it is still good, and how it changes."""

from __future__ import annotations

from loopstate.decide.situation import Situation
from loopstate.model.claims import Claim
from loopstate.model.clock import HOUR
from loopstate.model.errors import LeaseLost
from loopstate.model.ledger import Lease
from loopstate.model.terms import Driver, Outcome

DEFAULT_LIFE = HOUR
_FATES = {Outcome.UNREPORTED: "expired", Outcome.CANCELLED: "was cancelled"}


def next_number(situation: Situation) -> int:
    """Choose the next lease's number.

    The log's highest number counts too, so that numbers outlive a deleted ledger.
    """
    return max(situation.ledger.last_number, situation.history.top_lease) + 1


def valid(situation: Situation, loop: str, number: int | None) -> Lease | None:
    """Return the loop's lease, if the loop may still act under it."""
    lease = situation.ledger.run_of(loop, number)
    if lease and lease.live(situation.now) and not lease.result and not lease.cancelled:
        return lease
    return None


def require_valid(situation: Situation, loop: str, number: int) -> Lease:
    lease = valid(situation, loop, number)
    if not lease:
        raise LeaseLost(why_ended(situation, loop, number))
    return lease


def callers_run(situation: Situation, loop: str, number: int | None) -> Lease | None:
    """Find the run that a caller acts under: the one that it names, or one that its hook started.

    An agent's hook takes a lease in silence, so its agent cannot name the number.
    """
    if number is not None:
        return require_valid(situation, loop, number)
    lease = valid(situation, loop, None)
    if lease and lease.driver == Driver.HOOK:
        return lease
    return None


def why_ended(situation: Situation, loop: str, number: int) -> str:
    subject = f"{loop}'s lease {number}"
    current = situation.ledger.run_of(loop)
    if current and current.number == number:
        if current.cancelled:
            return f"{subject} was cancelled"
        return f"{subject} has finished" if current.result else f"{subject} has expired"
    run = situation.ended_run(loop, number)
    fate = "is not known"
    if run:
        fate = f"{_FATES.get(run.kind, 'ended')} at {situation.when(run.end)}"
    if current:
        return f"{subject} {fate}, and lease {current.number} is live"
    return f"{subject} {fate}"


def extended(lease: Lease, now: float, ttl: float | None = None) -> Lease:
    """Renew a lease. Only a new `ttl` can shorten a lease."""
    if ttl:
        return lease.but(ttl=ttl, expires=now + ttl, ends_with_slot=False)
    return lease.but(expires=max(now + lease.ttl, lease.expires or 0), ends_with_slot=False)


def with_claims(lease: Lease, added: Claim) -> Lease:
    return lease.but(
        targets=list(dict.fromkeys(lease.targets + added.targets)),
        paths=list(dict.fromkeys(lease.paths + added.paths)),
        claims_changed=True,
    )


def without_claims(lease: Lease, dropped: Claim) -> Lease:
    """Take some claims off a lease. `dropped` is spelled as the lease spells it."""
    return lease.but(
        targets=[target for target in lease.targets if target not in dropped.targets],
        paths=[path for path in lease.paths if path not in dropped.paths],
        dropped_targets=lease.dropped_targets + dropped.targets,
        claims_changed=True,
    )
