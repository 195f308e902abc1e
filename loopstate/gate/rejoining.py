"""`check` and `finish` from inside a run that a hook has begun, and that it will end."""

from __future__ import annotations

from loopstate.decide import leases, pauses, table
from loopstate.gate import holding, locks
from loopstate.gate.admission import Decision
from loopstate.gate.holding import Finished
from loopstate.model.claims import Claim
from loopstate.model.clock import iso_or_none
from loopstate.model.results import Message
from loopstate.model.runs import Result
from loopstate.model.terms import Driver, Outcome, Reason, Verdict
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction


def check(repo: Repository, asked: Claim, number: int, dry_run: bool = False) -> Decision:
    """Answer a `check` with the run that is under way. What is asked for joins it."""
    loop = repo.sound_loop(asked.holder)
    asked = asked.but(holder=loop.id)
    situation = views.current(repo)
    lease = leases.require_valid(situation, loop.id, number)
    message = Message(f"this is its run already, under lease {number}")
    granted = Decision(loop.id, Verdict.RUN, Reason.OK, message, lease.mode, number)
    granted.expires_at = iso_or_none(lease.expires)
    granted.target = lease.target or None
    refusal = pauses.refusal(situation, loop)
    if asked.things:
        refusal = table.in_mid_run(situation, lease, asked)
    if refusal:
        why = Message(refusal.message)
        return Decision(loop.id, refusal.verdict, refusal.reason, why, lease.mode)
    if asked.things and not dry_run:
        locked = locks.lock(repo, locks.LockRequest(loop.id, asked, number))
        if isinstance(locked, locks.NotLocked):
            return Decision(loop.id, Verdict.SKIP, locked.reason, locked.message, lease.mode)
    return granted


def finish(repo: Repository, name: str, number: int, result: Result) -> Finished:
    """Put the agent's result by, for its hook.

    The hook logs it when the turn is over, with the true spend.
    """
    loop = repo.policy.resolve(name)

    def put_by(transaction: Transaction) -> bool:
        lease = leases.valid(transaction, loop, number)
        if not lease or lease.driver != Driver.HOOK:
            return False
        transaction.spares_checkout = True
        transaction.hold(lease.but(result=result))
        return True

    if not commit.update(repo, put_by):
        return holding.finish(repo, name, number, result)
    return Finished(loop, number, result.outcome or Outcome.SUCCESS, result.tokens)
