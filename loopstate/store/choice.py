"""Open the store that the policy names, and bring along what the last one held."""

from __future__ import annotations

import os

from loopstate.model.errors import LoopstateError
from loopstate.model.policy import Policy
from loopstate.model.record import decode, encode
from loopstate.model.site import Site
from loopstate.store.local import LocalStore
from loopstate.system.files import read_bytes, splice
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

    from loopstate.store.records import Records, Store, Value


def open_store(site: Site, policy: Policy) -> Store:
    """A store is described by its remote and ref, and the local one by an empty list."""
    used: list[str] = decode(read_bytes(f"{site.state_dir}/store.json") or b"[]")
    wanted = [policy.remote, policy.ref] if policy.store == "git" else []
    # Broken front matter has lost its `store`. That is no request to move.
    if wanted == used or (any(problem.blocks for problem in policy.problems) and not wanted):
        return _store(site, used)
    return _Move(site, used, wanted)


def _store(site: Site, spec: list[str]) -> Store:
    if not spec:
        return LocalStore(site.state_dir)
    if not site.top:
        raise LoopstateError(f"`store: git` needs a git repository, and {site.root} is in none.")
    from loopstate.store.remote import GitStore

    # Each set of loop files in a repository has its own ledger.
    return GitStore(
        site.root, spec[0], spec[1] + os.path.basename(site.state_dir).removeprefix("loopstate")
    )


class _Move:
    """The new store, as it is once the old one's records are in it."""

    def __init__(self, site: Site, used: list[str], wanted: list[str]) -> None:
        self._site, self._wanted = site, wanted
        self._old: Store | None = _store(site, used)
        self._new = _store(site, wanted)
        self.name = self._new.name
        self.shared, self.skew = self._new.shared, self._new.skew

    def read(self, look: Callable[[Records], Value]) -> Value:
        return self._new.read(self._with_old(look))

    def update(self, change: Callable[[Records], Value]) -> Value:
        result = self._new.update(self._with_old(change))
        if isinstance(self._old, LocalStore) and os.path.exists(self._old.path):
            os.unlink(self._old.path)
        splice(f"{self._site.state_dir}/store.json", lambda _: encode(self._wanted).encode())
        self._old = None
        return result

    def _with_old(self, work: Callable[[Records], Value]) -> Callable[[Records], Value]:
        from loopstate.store.moving import absorb, export

        try:
            old = self._old.read(export) if self._old else {}
        except LoopstateError as error:
            advice = (
                f"To leave that store's leases behind, delete {self._site.state_dir}/store.json."
            )
            raise LoopstateError(f"{error}\n{advice}") from None

        def both(records: Records) -> Value:
            absorb(records, old)
            return work(records)

        return both
