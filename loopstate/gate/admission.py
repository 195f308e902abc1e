"""The gate: ask for a run, renew its lease, and finish it."""

from __future__ import annotations

from loopstate.decide import budget, conflicts, leases, table
from loopstate.decide.situation import RUN, Refusal, Request, Situation
from loopstate.model.clock import iso_or_none
from loopstate.model.errors import LeaseLost, LoopstateError
from loopstate.model.ledger import ACT, Lease
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.runs import REPORT_ONLY, SUPERSEDED, Report, Result, Run
from loopstate.model.wording import one_line
from loopstate.read.values.outcomes import outcome_kind
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.log import new_id
from loopstate.store.records import Unreachable
from loopstate.system.files import require_writable


class Decision(Record):
    """The gate's answer. It is true only for a run. Times are ISO, in UTC."""

    loop: str
    decision: str  # "run", "skip" or "defer"
    reason: str
    message: str
    mode: str  # "act" or "report-only"
    lease: int | None = None
    retry_at: str | None = None
    blocked_by: list[str] = []
    expires_at: str | None = None

    def __bool__(self) -> bool:
        return self.decision == RUN


def check(repo: Repository, request: Request, dry_run: bool = False) -> Decision:
    loop = prepare(repo, request)
    if dry_run:
        return repo.look(lambda t: preview(sound(t), loop, request))
    return take(repo, loop, request)[0]


def take(repo: Repository, loop: Loop, request: Request) -> tuple[Decision, Lease | None]:
    require_writable(repo.log.path)  # a run that could not be logged must not start

    def admit(t: Transaction) -> tuple[Decision, Lease | None]:
        answer = enact(t, loop, request, table.decide(sound(t), loop, request))
        return answer, t.ledger.run_of(loop.id) if answer else None

    return repo.update(admit)


def prepare(repo: Repository, request: Request) -> Loop:
    loop = repo.sound_loop(request.claim.holder)
    request.claim.holder = loop.id
    repo.ask_github(request.claim.targets)
    return loop


def sound(t: Transaction) -> Transaction:
    if damage := t.history.damage:
        raise LoopstateError(f"{damage.place}: {damage.message}")
    return t


def preview(s: Situation, loop: Loop, request: Request) -> Decision:
    return decision(s, loop, table.decide(s, loop, request))


def enact(t: Transaction, loop: Loop, request: Request, refusal: Refusal | None) -> Decision:
    """Take the lease, or log the refusal."""
    answer = decision(t, loop, refusal)
    _tell_of_collisions(t)
    if refusal:
        leases.refuse(t, loop, request.claim, refusal, new_id())
        tell_of_breaker(t, refusal)
        return answer
    lease = leases.grant(t, loop, request, new_id())
    t.granted.append(lease.id)
    t.forget_links()
    holding = f", holding {t.links.describe_all(lease.things[:8])}" if lease.things else ""
    message = f"lease {lease.number} until {t.when(lease.expires or 0)}{holding}"
    message += f"\n{answer.message}" if lease.mode != ACT else ""
    return answer.but(message=message, lease=lease.number, expires_at=iso_or_none(lease.expires))


def decision(s: Situation, loop: Loop, refusal: Refusal | None) -> Decision:
    why = budget.why_report_only(s, loop)
    mode = REPORT_ONLY if why else ACT
    if not refusal:
        return Decision(
            loop.id, RUN, "ok", f"it may only report, because {why}" if why else "it may act", mode
        )
    retry_at = iso_or_none(refusal.retry_at and -(-refusal.retry_at // 1))
    return Decision(
        loop.id,
        refusal.decision,
        refusal.reason,
        refusal.message,
        mode,
        None,
        retry_at,
        refusal.blocked_by,
    )


def _tell_of_collisions(t: Transaction) -> None:
    if len(t.project.written) < 2:
        return
    for high, low, shared in conflicts.standing_collisions(t, t.project.written):
        text = f"{high.holder} and {low.holder} both claim {shared}. Remove one of the two claims."
        t.tell("collision", f"{high.holder} {low.holder} {sorted(high.things + low.things)}", text)


def tell_of_breaker(t: Transaction, refusal: Refusal) -> None:
    if trip := refusal.trip:
        text = refusal.message.replace("\n", ". ").replace("`", "")
        t.tell(f"breaker:{trip.loop}", trip.key, f"{trip.loop}: {text}.")


def live_lease(s: Situation, loop: str, number: int) -> Lease:
    if lease := leases.valid(s, loop, number):
        return lease
    raise LeaseLost(leases.why_ended(s, loop, number))


def callers_run(s: Situation, loop: str, number: int | None) -> Lease | None:
    """The run that a caller acts under: the one that it names, or one that its hook started.

    An agent's hook takes a lease in silence, so its agent cannot name the number.
    """
    if number is not None:
        return live_lease(s, loop, number)
    lease = leases.valid(s, loop, None)
    return lease if lease and lease.driver == "hook" else None


def renew(repo: Repository, name: str, number: int, ttl: float | None = None) -> Lease:
    loop = _known(repo, name)

    def extend(t: Transaction) -> Lease:
        leases.extend(t, lease := live_lease(t, loop, number), ttl)
        return lease

    return repo.update(extend)


def told(
    outcome: str | None, tokens: int | None, error: str | None, extra: dict[str, object]
) -> Result:
    """A result as a caller words it. An error with no outcome is a failure."""
    outcome = one_line(outcome or "", 80).replace("|", "/") or ("failed" if error else None)
    result = Result(
        outcome, outcome_kind(outcome or ""), tokens, error=one_line(error or ""), extra=extra
    )
    if not Run("", 0, kind=result.kind).started:
        raise LoopstateError(
            f"{outcome!r} is what the log calls a refusal, which costs nothing. "
            "For a run that did nothing, give no-op."
        )
    return result


def finish(
    repo: Repository, name: str, number: int, result: Result, by_driver: bool = False
) -> Run:
    """End a run. A late result is logged as superseded, and then raises LeaseLost."""
    report = Report(_known(repo, name), number, result, repo.clock(), new_id(), by_driver)

    def end(t: Transaction) -> tuple[Run | None, str]:
        why = leases.why_ended(t, report.loop, number)
        return leases.finish(t, report), why

    try:
        run, why = repo.update(end, finishing=number)
    except Unreachable as error:
        repo.keep_for_later(report)
        raise Unreachable(
            f"{error}\nThe result is kept. The next call or `loopstate sync` sends it."
        ) from None
    if run is None:
        raise LeaseLost(why)
    if run.kind == SUPERSEDED:
        raise LeaseLost(f"{why}\nThe result is logged as superseded, and its tokens count.")
    return run


def _known(repo: Repository, name: str) -> str:
    """A run can end although its files are damaged, or no longer declare its loop."""
    id = repo.policy.resolve(name)
    if id in repo.policy.loops or repo.view().ledger.run_of(id):
        return id
    repo.require_files()
    return repo.policy.loop(name).id
