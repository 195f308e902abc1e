"""Give up a lock or some of a run's claims, list the locks, and sweep away expired ones."""

from __future__ import annotations

import os
import re

from loopstate.decide import leases
from loopstate.decide.situation import Situation
from loopstate.model.claims import Claim
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease, Wait
from loopstate.model.record import Record
from loopstate.model.results import ShownClaim
from loopstate.model.terms import ClaimKind
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction


class LockListing(Record):
    NOT_IN_JSON = ("situation",)

    locks: list[ShownClaim]
    waiting: list[ShownClaim]
    expired: list[ShownClaim]
    removed: int
    situation: Situation


class Unlocked(Record):
    loop: str
    released: list[str]


def require_owner(owner: str) -> None:
    """Refuse a name that cannot own a lock.

    loop-worktree names a file after the owner, so its rules are ours.
    """
    is_plain = re.fullmatch(r"[A-Za-z0-9._-]{1,100}", owner) and owner.strip("._-")
    if not is_plain or owner.endswith(".wait"):
        raise LoopstateError(
            f"{owner!r} cannot own a lock. "
            "Use letters, digits, '.', '_' and '-', and do not end in .wait."
        )


def unlock(repo: Repository, owner: str, asked: Claim, number: int | None) -> Unlocked:
    """Give up the named claims or, if none is named, all of the owner's."""
    holder = repo.policy.resolve(owner)
    if number is None and holder not in repo.policy.loops:
        require_owner(owner)

    def release(transaction: Transaction) -> list[str]:
        run = leases.callers_run(transaction, holder, number)
        if run:
            return _give_up(transaction, run, asked)
        released = []
        if not asked.things:
            for dropped in drop_locks_of(transaction, holder):
                released += dropped.things
        for lock in transaction.ledger.locks:
            if lock.holder == holder:
                released += _give_up(transaction, lock, asked)
        return released

    return Unlocked(owner, commit.update(repo, release))


def _give_up(transaction: Transaction, lease: Lease, asked: Claim) -> list[str]:
    dropped: Claim = lease
    if asked.things:
        names = transaction.links.names_of_all(asked.targets)
        dropped = Claim(
            targets=[target for target in lease.targets if target.casefold() in names],
            paths=[path for path in lease.paths if path in asked.paths],
        )
    rest = transaction.hold(leases.without_claims(lease, dropped))
    if rest.kind == ClaimKind.LOCK and not rest.things:
        transaction.release(rest.id)
    return dropped.things


def drop_locks_of(transaction: Transaction, holder: str) -> list[Claim]:
    """Remove an owner's locks, ours and loop-worktree's, and return them."""
    locks = []
    for lock in (*transaction.ledger.locks, *transaction.npm_claims):
        if lock.holder == holder and not isinstance(lock, Wait):
            locks.append(lock)
    _remove(transaction, locks)
    return locks


def _remove(transaction: Transaction, locks: list[Claim]) -> None:
    for lock in locks:
        if isinstance(lock, Lease):
            transaction.release(lock.id)
        elif lock.place:
            owner = os.path.basename(lock.place.path).removesuffix(".json")
            transaction.npm_owners_to_unlock.append(owner)


def expired(situation: Situation) -> list[Claim]:
    locks = (*situation.ledger.locks, *situation.npm_claims)
    return [lock for lock in locks if not lock.live(situation.now - situation.skew)]


def sweep(repo: Repository) -> list[Claim]:
    """Remove the expired locks, and return them."""

    def remove_expired(transaction: Transaction) -> list[Claim]:
        locks = expired(transaction)
        _remove(transaction, locks)
        return locks

    return commit.update(repo, remove_expired)


def list_locks(repo: Repository, remove_expired: bool) -> LockListing:
    removed = []
    if remove_expired:
        removed = sweep(repo)
    situation = views.current(repo)
    return LockListing(
        locks=[ShownClaim.of(claim) for claim in situation.claims],
        waiting=[ShownClaim.of(wait) for wait in situation.waits],
        expired=[ShownClaim.of(lock) for lock in removed or expired(situation)],
        removed=len(removed),
        situation=situation,
    )
