"""Open the store that the policy names, and bring along what the last one held."""

from __future__ import annotations

import os
from collections.abc import Callable

from loopstate.model.errors import LoopstateError
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.model.terms import StoreKind
from loopstate.model.wording import redact
from loopstate.store import codec
from loopstate.store.local import LocalStore
from loopstate.system import ci, files
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.store.records import Records, Store, Value


class SharedRef(Record):
    """Where a shared ledger is. None stands for the local one."""

    remote: str
    ref: str

    def __str__(self) -> str:
        return f"{self.ref} on {redact(self.remote)}"


class StoreChoice:
    """The choice of the store that holds this clone's ledger.

    A clone leaves a shared ledger only for one that LOOP.md names in so many words. A setting that
    is merely absent may have been stashed, reset or broken.
    """

    def __init__(self, site: Site, policy: Policy) -> None:
        self._site = site
        self._path = f"{site.state_dir}/store.json"
        self._used = self._last_used()
        self.is_on_runner = ci.is_the_jobs_checkout(site.root)
        by_default = None
        if policy.store == StoreKind.GIT or (self.is_on_runner and _runners_share(site, policy)):
            by_default = SharedRef(policy.remote, policy.ref)
        self._wanted = _named(policy, self._used) if self._used else by_default
        self.is_shared = self._wanted is not None
        self.warnings = []
        if self._wanted != by_default and not any(each.blocks for each in policy.problems):
            self.warnings.append(
                f"LOOP.md no longer names the ledger that this clone uses ({self._used}), so it "
                "stays with it. To move, state `store`, `remote` and `ref` there."
            )
        if self._used and self._wanted != self._used:
            destination = self._wanted or "this clone alone"
            self.warnings.append(f"the ledger moves from {self._used} to {destination}")
        if self.is_on_runner:
            self._warn_a_runner(policy)

    def _warn_a_runner(self, policy: Policy) -> None:
        if not self.is_shared:
            self.warnings.append(
                "this CI job has a ledger of its own, which no other job or machine sees, and "
                "which goes with its checkout. Set `store: git` in LOOP.md to share one."
            )
        elif "store" not in policy.places:
            self.warnings.append(
                f"this CI job uses the shared ledger ({self._wanted}). "
                "Set `store: git` in LOOP.md, so that other machines do too."
            )

    def open(self) -> Store:
        if self._wanted == self._used:
            return self._store(self._used)
        return _Move(self._store(self._used), self._store(self._wanted), self._remember, self._path)

    def _last_used(self) -> SharedRef | None:
        try:
            used = codec.loads(files.read_bytes(self._path) or b"[]")
            if used == []:
                return None
            if isinstance(used, list) and all(isinstance(each, str) for each in used):
                return SharedRef(*used)
        except (ValueError, TypeError):
            pass
        raise LoopstateError(
            f"{self._path} is damaged. It only says which ledger this clone last used. "
            "Delete it, and the one that LOOP.md names is used."
        )

    def _remember(self) -> None:
        wanted = [self._wanted.remote, self._wanted.ref] if self._wanted else []
        files.make_private_folder(self._site.state_dir)
        files.splice(self._path, lambda _: codec.dumps(wanted).encode())
        self._used = self._wanted

    def _store(self, shared: SharedRef | None) -> Store:
        site = self._site
        if not shared:
            return LocalStore(site.state_dir)
        if not site.top:
            raise LoopstateError(
                f"`store: git` needs a git repository, and {site.root} is in none."
            )
        from loopstate.store.ledger_ref import LedgerRef
        from loopstate.store.remote import GitStore

        # Each set of loop files in a repository has its own ledger.
        suffix = os.path.basename(site.state_dir).removeprefix("loopstate")
        is_new_here = self._used not in (None, shared)
        return GitStore(LedgerRef(site, shared.remote, shared.ref + suffix, is_new_here))


def _runners_share(site: Site, policy: Policy) -> bool:
    """Say whether this is a job on GitHub that uses the shared ledger without being told to.

    On GitHub a job can push to its own repository, so the shared ledger is the default.
    """
    if "store" in policy.places or not site.top or not ci.is_on_github():
        return False
    from loopstate.system.git import has_remote

    return has_remote(site.root, policy)


def _named(policy: Policy, used: SharedRef) -> SharedRef | None:
    """Find the ledger that the policy's stated settings lead to, from the one in use."""
    if "store" in policy.places and policy.store == StoreKind.LOCAL:
        return None
    return SharedRef(
        remote=policy.remote if "remote" in policy.places else used.remote,
        ref=policy.ref if "ref" in policy.places else used.ref,
    )


class _Move:
    """The new store, as it is once the old one's records are in it."""

    def __init__(self, old: Store, new: Store, done: Callable[[], None], memory_path: str) -> None:
        self._old: Store | None = old
        self._new = new
        self._done = done
        self._memory_path = memory_path
        self.name = new.name
        self.shared = new.shared
        self.skew = new.skew

    def read(self, look: Callable[[Records], Value]) -> Value:
        return self._new.read(self._with_old(look))

    def update(self, change: Callable[[Records], Value]) -> Value:
        result = self._new.update(self._with_old(change))
        if isinstance(self._old, LocalStore):
            files.remove(self._old.path)
        self._done()
        self._old = None
        return result

    def _with_old(self, work: Callable[[Records], Value]) -> Callable[[Records], Value]:
        from loopstate.store.moving import absorb, export

        if not self._old:
            return work
        try:
            old_records = self._old.read(export)
        except LoopstateError as error:
            advice = f"To leave that store's leases behind, delete {self._memory_path}."
            raise LoopstateError(f"{error}\n{advice}") from None

        def absorb_and_work(records: Records) -> Value:
            absorb(records, old_records)
            return work(records)

        return absorb_and_work
