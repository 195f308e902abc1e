"""Ask the gate for a run: decide, and then take a lease or log the refusal."""

from __future__ import annotations

import math

from loopstate.decide import budget, conflicts, leases, table
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.clock import iso, iso_or_none
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.results import Message
from loopstate.model.terms import Driver, Mode, Reason, Verdict
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.log_lines import new_id


class Decision(Record):
    """The gate's answer. It is true only for a run. Times are ISO, in UTC."""

    loop: str
    decision: Verdict
    reason: Reason
    message: Message
    mode: Mode
    lease: int | None = None
    retry_at: str | None = None
    blocked_by: list[str] = []
    expires_at: str | None = None

    def __bool__(self) -> bool:
        return self.decision == Verdict.RUN


class Admission(Record):
    decision: Decision
    lease: Lease | None = None


def check(repo: Repository, request: Request, dry_run: bool = False) -> Decision:
    return ask(repo, request, dry_run).decision


def ask(repo: Repository, request: Request, dry_run: bool = False) -> Admission:
    loop = repo.sound_loop(request.claim.holder)
    request = request.but(claim=request.claim.but(holder=loop.id))
    repo.ask_github(request.claim.targets)

    def look(transaction: Transaction) -> Admission:
        transaction.require_readable_log()
        return Admission(preview(transaction, loop, request))

    def admit(transaction: Transaction) -> Admission:
        transaction.require_readable_log()
        transaction.spares_checkout = request.driver == Driver.RUN
        return enact(transaction, loop, request, table.decide(transaction, loop, request))

    if dry_run:
        return views.look(repo, look)
    repo.require_present_time()
    repo.require_writable_log()
    return commit.update(repo, admit)


def preview(situation: Situation, loop: Loop, request: Request) -> Decision:
    return _decision(situation, loop, table.decide(situation, loop, request))


def enact(
    transaction: Transaction, loop: Loop, request: Request, refusal: Refusal | None
) -> Admission:
    """Take the lease, or log the refusal."""
    decision = _decision(transaction, loop, refusal)
    _tell_of_collisions(transaction)
    if refusal:
        transaction.refuse(loop, request.claim, refusal, new_id())
        tell_of_breaker(transaction, refusal)
        return Admission(decision)
    lease = transaction.grant(loop, request, new_id())
    transaction.granted_ids.append(lease.id)
    message = f"lease {lease.number} until {transaction.when(lease.expires or 0)}"
    if lease.things:
        message += f", holding {transaction.links.describe_all(lease.things[:8])}"
    if lease.mode == Mode.REPORT_ONLY:
        message += f"\n{decision.message}"
    granted = decision.but(
        message=Message(message), lease=lease.number, expires_at=iso_or_none(lease.expires)
    )
    return Admission(granted, lease)


def _decision(situation: Situation, loop: Loop, refusal: Refusal | None) -> Decision:
    if refusal:
        return Decision(
            loop=loop.id,
            decision=refusal.verdict,
            reason=refusal.reason,
            message=Message(refusal.message),
            mode=leases.mode_for(situation, loop),
            retry_at=iso(math.ceil(refusal.retry_at)) if refusal.retry_at else None,
            blocked_by=refusal.blocked_by,
        )
    why = budget.why_report_only(situation, loop)
    if why:
        message = Message(f"it may only report, because {why}")
        return Decision(loop.id, Verdict.RUN, Reason.OK, message, Mode.REPORT_ONLY)
    return Decision(loop.id, Verdict.RUN, Reason.OK, Message("it may act"), Mode.ACT)


def _tell_of_collisions(transaction: Transaction) -> None:
    written = transaction.project.written
    if len(written) < 2:
        return
    for collision in conflicts.standing_collisions(transaction, written):
        high, low = collision.high, collision.low
        key = f"{high.holder} {low.holder} {sorted(high.things + low.things)}"
        text = (
            f"{high.holder} and {low.holder} both claim {collision.shared}. "
            "Remove one of the two claims."
        )
        transaction.tell("collision", key, text)


def tell_of_breaker(transaction: Transaction, refusal: Refusal) -> None:
    trip = refusal.trip
    if trip:
        text = refusal.message.replace("\n", ". ").replace("`", "")
        transaction.tell(f"breaker:{trip.loop}", trip.key, f"{trip.loop}: {text}.")
