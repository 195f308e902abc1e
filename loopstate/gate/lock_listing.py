"""Every lock and claim: those that are held, awaited or expired."""

from __future__ import annotations

from loopstate.decide.situation import Situation
from loopstate.gate import unlocking
from loopstate.model.record import Record
from loopstate.model.results import ShownClaim
from loopstate.repository import views
from loopstate.repository.files import Repository


class LockListing(Record):
    NOT_IN_JSON = ("situation",)

    locks: list[ShownClaim]
    waiting: list[ShownClaim]
    expired: list[ShownClaim]
    removed: int
    situation: Situation


def list_locks(repo: Repository, remove_expired: bool) -> LockListing:
    removed = []
    if remove_expired:
        removed = unlocking.sweep(repo)
    situation = views.current(repo)
    expired = removed or unlocking.expired(situation)
    return LockListing(
        locks=[ShownClaim.of(claim) for claim in situation.claims],
        waiting=[ShownClaim.of(wait) for wait in situation.waits],
        expired=[ShownClaim.of(lock) for lock in expired],
        removed=len(removed),
        situation=situation,
    )
