"""Take an advisory lock, or add claims to a run, with or without waiting in line."""

from __future__ import annotations

import os
from functools import partial

from loopstate.decide import conflicts, leases, line
from loopstate.decide.situation import Refusal
from loopstate.gate.unlocking import drop_locks_of, require_owner
from loopstate.model.claims import Claim
from loopstate.model.ledger import Lease
from loopstate.model.names import NPM_LOCKS
from loopstate.model.record import Record
from loopstate.model.results import Message, ShownClaim
from loopstate.model.terms import ClaimKind, Reason
from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.local import LocalStore
from loopstate.store.log_lines import new_id
from loopstate.system.file_locks import sign_of_life
from loopstate.system.polling import tries

_WAIT_LIFE = 60  # seconds without a sign of life, after which another machine drops a waiter
_ASK_EVERY, _ASK_EVERY_SHARED = 0.5, 2  # seconds, when nothing here shows a change


class LockRequest(Record):
    owner: str  # as the caller spelled it
    claim: Claim
    lease: int | None = None  # of the run that the claims are to join
    ttl: float | None = None


class Locked(ShownClaim):
    locked: bool = True


class NotLocked(Record):
    reason: Reason
    message: Message
    blocked_by: list[str]
    locked: bool = False

    def __bool__(self) -> bool:
        return False


def lock(repo: Repository, request: LockRequest, wait: float = 0) -> Locked | NotLocked:
    """Take a lock, or add claims to a run, and wait in line if asked.

    A lock replaces its owner's last. Claims that join a run are held to the gate's rules.
    """
    repo.leave_the_future()
    holder = repo.policy.resolve(request.owner)
    request = request.but(claim=request.claim.but(holder=holder))
    if holder in repo.policy.loops or request.lease is not None:
        request.owner = repo.sound_loop(request.owner).id
    else:
        require_owner(request.owner)
    repo.ask_github(wants_links=bool(request.claim.targets))
    answer = _wait_in_line(repo, request, wait) if wait else _try(repo, request)
    if isinstance(answer, Refusal):
        return NotLocked(answer.reason, Message(answer.message), answer.blocked_by)
    return Locked(**vars(ShownClaim.of(answer)))


def _wait_in_line(repo: Repository, request: LockRequest, patience: float) -> Lease | Refusal:
    token = new_id()
    repo.clock.start()
    deadline = repo.clock() + patience
    sign = sign_of_life(repo.site.state_dir, token)
    sign.acquire()
    try:
        for _ in tries(patience, pause=0):
            before = _signs_of_change(repo)
            answer = _try(repo, request, token)
            if isinstance(answer, Lease) or not answer.is_about_a_claim:
                return answer
            _await_change(repo, before, deadline - repo.clock())
            repo = repo.fresh()
        return _try(repo, request)
    except KeyboardInterrupt:
        commit.update(repo, lambda transaction: transaction.leave_line(request.claim.holder))
        raise
    finally:
        sign.remove()


def _await_change(repo: Repository, before: list[object], at_most: float) -> None:
    usual = _ASK_EVERY_SHARED if repo.shares_ledger else _ASK_EVERY
    for _ in tries(min(usual, at_most), pause=0.005):
        if _signs_of_change(repo) != before:
            return


def _signs_of_change(repo: Repository) -> list[object]:
    signs: list[object] = [
        LocalStore(repo.site.state_dir).changed_at(),
        os.stat(repo.site.root).st_mtime_ns,
    ]
    npm_folder = repo.site.path(NPM_LOCKS)
    if os.path.isdir(npm_folder):
        signs += [name for name in os.listdir(npm_folder) if name.endswith(".json")]
    return signs


def _try(repo: Repository, request: LockRequest, token: str = "") -> Lease | Refusal:
    """Try once to take a lock.

    With a token, a refusal that is worth waiting out takes a place in line.
    """
    repo.project.require_sound()
    return commit.update(repo, partial(_attempt, request, token))


def _attempt(request: LockRequest, token: str, transaction: Transaction) -> Lease | Refusal:
    asked = request.claim
    run = leases.callers_run(transaction, asked.holder, request.lease)
    if run:
        transaction.spares_checkout = True
        refusal = _mid_run_refusal(transaction, run, asked)
    else:
        refusal = conflicts.collision(transaction, asked) or line.outranked(transaction, asked)
    if refusal:
        return _refuse(transaction, asked, refusal, token)
    transaction.leave_line(asked.holder)
    if run:
        widened = leases.with_claims(run, asked)
        return transaction.hold(leases.extended(widened, transaction.now, request.ttl))
    return _take(transaction, request)


def _mid_run_refusal(transaction: Transaction, run: Lease, asked: Claim) -> Refusal | None:
    from loopstate.decide import table

    refusal = table.in_mid_run(transaction, run, asked)
    if refusal and refusal.trip:
        transaction.tell_of_breakers()
    return refusal


def _refuse(transaction: Transaction, asked: Claim, refusal: Refusal, token: str) -> Refusal:
    if token and refusal.is_about_a_claim:
        deadlock = line.deadlock(transaction, asked)
        if not deadlock:
            _keep_waiting(transaction, asked, token)
            return refusal
        refusal = deadlock
    # A waiting process gives up its place. A deferred loop keeps the one that the gate gave it.
    if any(wait.token and wait.holder == asked.holder for wait in transaction.ledger.waits):
        transaction.leave_line(asked.holder)
    return refusal


def _keep_waiting(transaction: Transaction, asked: Claim, token: str) -> None:
    """Take a place in line, or renew it.

    The place is renewed only at half its life, so that most tries write nothing.
    """
    for wait in transaction.ledger.waits:
        if wait.token == token and wait.live(transaction.now + _WAIT_LIFE / 2):
            return
    transaction.join_line(line.place_for(transaction, asked, transaction.now + _WAIT_LIFE, token))


def _take(transaction: Transaction, request: LockRequest) -> Lease:
    asked = request.claim
    drop_locks_of(transaction, asked.holder)
    lease = Lease(
        holder=asked.holder,
        targets=asked.targets,
        paths=asked.paths,
        kind=ClaimKind.LOCK,
        since=transaction.now,
        number=leases.next_number(transaction),
        id=new_id(),
    )
    if request.ttl:
        lease.expires = transaction.now + request.ttl
    if request.owner.isascii():  # loop-worktree's file for it gets this name
        lease.owner = request.owner
    transaction.granted_ids.append(lease.id)
    return transaction.hold(lease)
