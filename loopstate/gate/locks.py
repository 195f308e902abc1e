"""Advisory locks, and the claims that a run adds or drops on its way."""

from __future__ import annotations

import os
import time

from loopstate.decide import budget, conflicts, leases, table
from loopstate.decide.situation import SKIP, Refusal
from loopstate.gate import admission
from loopstate.model.claims import LOCK, Claim
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import ACT, Lease, Wait
from loopstate.model.names import NPM_LOCKS
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.local import LocalStore
from loopstate.store.log import new_id

_WAIT_LIFE = 60  # seconds without a sign of life, after which another machine drops a waiter
_WORTH_WAITING = ("collision", "priority")


def require_owner(owner: str) -> None:
    """loop-worktree names a file after the owner, so its rules are ours."""
    simple = owner.isascii() and owner.translate(dict.fromkeys(b"._-")).isalnum()
    if not simple or owner.endswith(".wait") or len(owner) > 100:
        raise LoopstateError(
            f"{owner!r} cannot own a lock. "
            "Use letters, digits, '.', '_' and '-', and do not end in .wait."
        )


def lock(
    repo: Repository,
    owner: str,
    asked: Claim,
    number: int | None,
    ttl: float | None,
    wait: float = 0,
) -> Lease | Refusal:
    """Take a lock, replacing the owner's last; or, with a run's lease, add to that run's claims."""
    asked.holder = repo.policy.resolve(owner)
    if asked.holder in repo.policy.loops or number is not None:
        owner = repo.sound_loop(owner).id
    else:
        require_owner(owner)
    repo.ask_github(asked.targets)
    if not wait:
        return _try(repo, owner, asked, number, ttl, "")
    token, deadline = new_id(), time.monotonic() + wait
    repo.clock.start()
    alive = repo.waiter(token)
    alive.acquire()
    try:
        while True:
            last = time.monotonic() >= deadline
            seen = _signs_of_change(repo)
            answer = _try(repo, owner, asked, number, ttl, "" if last else token)
            if last or isinstance(answer, Lease) or answer.reason not in _WORTH_WAITING:
                return answer
            pause = min(deadline, time.monotonic() + (2 if repo.policy.store == "git" else 0.5))
            while time.monotonic() < pause and _signs_of_change(repo) == seen:
                time.sleep(0.005)
            repo = repo.fresh()
    except KeyboardInterrupt:
        repo.update(lambda t: t.ledger.leave_line(asked.holder))
        raise
    finally:
        alive.remove()


def _signs_of_change(repo: Repository) -> list[object]:
    peer = repo.site.path(NPM_LOCKS)
    return [
        LocalStore(repo.site.state_dir).version(),
        os.path.isdir(peer) and [name for name in os.listdir(peer) if name.endswith(".json")],
        os.stat(repo.site.root).st_mtime_ns,
    ]


def _try(
    repo: Repository, owner: str, asked: Claim, number: int | None, ttl: float | None, token: str
) -> Lease | Refusal:
    repo.project.require_sound()

    def attempt(t: Transaction) -> Lease | Refusal:
        run = admission.callers_run(t, asked.holder, number)
        refusal = (
            _mid_run_refusal(t, run, asked)
            if run
            else conflicts.collision(t, asked) or conflicts.outranked(t, asked)
        )
        if refusal and token and refusal.reason in _WORTH_WAITING:
            if not (cycle := conflicts.wait_cycle(t, asked)):
                _keep_waiting(t, asked, token)
                return refusal
            refusal = Refusal(
                SKIP, "deadlock", f"Deadlock detected: {' -> '.join(cycle)}", None, cycle[1:-1]
            )
        if not refusal or any(wait.token for wait in t.ledger.waits if wait.holder == asked.holder):
            t.ledger.leave_line(asked.holder)
        return refusal or (_add_to_run(t, run, asked, ttl) if run else _take(t, owner, asked, ttl))

    return repo.update(attempt)


def _mid_run_refusal(t: Transaction, run: Lease, asked: Claim) -> Refusal | None:
    loop = t.policy.loop(run.holder)
    why = None if run.mode == ACT else budget.why_report_only(t, loop) or "it started that way"
    refusal = table.paused(t, loop) or table.may_claim(t, loop, asked, why)
    if refusal:
        admission.tell_of_breaker(t, refusal)
    return refusal


def _keep_waiting(t: Transaction, asked: Claim, token: str) -> None:
    mine = next((wait for wait in t.ledger.waits if wait.token == token), None)
    if not mine or not mine.live(t.now + _WAIT_LIFE / 2):
        leases.join_line(t, asked, t.now + _WAIT_LIFE, token)


def _add_to_run(t: Transaction, run: Lease, asked: Claim, ttl: float | None) -> Lease:
    run.targets = list(dict.fromkeys(run.targets + asked.targets))
    run.paths = list(dict.fromkeys(run.paths + asked.paths))
    run.claims_changed = True
    leases.extend(t, run, ttl)
    return run


def _take(t: Transaction, owner: str, asked: Claim, ttl: float | None) -> Lease:
    _drop_locks(t, asked.holder)
    lease = Lease(asked.holder, asked.targets, asked.paths, LOCK, since=t.now, id=new_id())
    lease.owner = owner if owner.isascii() else ""
    lease.number, lease.expires = leases.next_number(t), t.now + ttl if ttl else None
    t.ledger.leases.append(lease)
    t.granted.append(lease.id)
    return lease


def _drop_locks(t: Transaction, holder: str) -> list[Claim]:
    ours = [lease for lease in t.ledger.leases if lease.kind == LOCK and lease.holder == holder]
    theirs = [lock for lock in t.peer if lock.holder == holder and not isinstance(lock, Wait)]
    return _remove(t, [*ours, *theirs])


def _remove(t: Transaction, locks: list[Claim]) -> list[Claim]:
    for lock in locks:
        if isinstance(lock, Lease):
            t.ledger.release(lock)
        elif lock.place:
            t.unlock_peer.append(os.path.basename(lock.place.path).removesuffix(".json"))
    return locks


def unlock(repo: Repository, owner: str, asked: Claim, number: int | None) -> list[str]:
    """Give up the named claims, or all of the owner's. Returns what was given up."""
    holder = repo.policy.resolve(owner)
    if number is None and holder not in repo.policy.loops:
        require_owner(owner)

    def release(t: Transaction) -> list[str]:
        run = admission.callers_run(t, holder, number)
        if not (run or asked.things):
            return [thing for lock in _drop_locks(t, holder) for thing in lock.things]
        dropped = []
        for lease in (
            [run] if run else [n for n in t.ledger.leases if n.kind == LOCK and n.holder == holder]
        ):
            names = {name for target in asked.targets for name in t.links.names(target)}
            targets = [x for x in lease.targets if x.casefold() in names or not asked.things]
            paths = [x for x in lease.paths if x in asked.paths or not asked.things]
            leases.drop_claims(lease, targets, paths)
            dropped += targets + paths
            if lease.kind == LOCK and not lease.things:
                t.ledger.release(lease)
        return dropped

    return repo.update(release)


def expired(t: Transaction) -> list[Claim]:
    locks = [*(lease for lease in t.ledger.leases if lease.kind == LOCK), *t.peer]
    return [lock for lock in locks if not lock.live(t.now - t.skew)]


def sweep(repo: Repository) -> list[Claim]:
    return repo.update(lambda t: _remove(t, expired(t)))
