"""A lease's life: granted, extended, and ended by its holder, its agent's entry or the clock."""

from __future__ import annotations

from loopstate.decide import budget, slots
from loopstate.decide.situation import DEFER, SKIP, Refusal, Request, Situation
from loopstate.model import runs
from loopstate.model.claims import LEASE, Claim
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.ledger import ACT, Lease, Wait
from loopstate.model.policy import Loop
from loopstate.model.runs import Report, Result, Run

DEFAULT_LIFE = HOUR


def grant(s: Situation, loop: Loop, request: Request, run_id: str) -> Lease:
    claim, ttl = request.claim, request.ttl or DEFAULT_LIFE
    lease = Lease(
        holder=loop.id,
        targets=claim.targets,
        paths=claim.paths,
        since=s.now,
        expires=s.now + ttl,
        number=next_number(s),
        id=run_id,
        mode=runs.REPORT_ONLY if budget.why_report_only(s, loop) else ACT,
        reserved=budget.reservation(s, loop, request),
        slot=slots.slot_for(s, loop, request),
        ttl=ttl,
        brief=not (claim.things or request.driver),
        seen=[
            run.also or run.stamp
            for run in s.history.recent.get(loop.id, ())
            if run.also or run.stamp
        ],
        driver=request.driver,
    )
    if lease.brief and loop.cadence and not request.ttl:
        early = loop.cadence.early
        if following := loop.cadence.following(s.now + early, s.tz):
            lease.expires = min(s.now + ttl, following - early)
    s.ledger.leases.append(lease)
    s.ledger.leave_line(loop.id)
    return lease


def next_number(s: Situation) -> int:
    """The log's highest number counts too, so that numbers outlive a deleted ledger."""
    s.ledger.counter = max(s.ledger.counter, s.history.top_lease) + 1
    return s.ledger.counter


def refuse(s: Situation, loop: Loop, asked: Claim, refusal: Refusal, run_id: str) -> None:
    """Log a refusal, and keep the loop's place in line if it was held up by a claim."""
    if refusal.decision == DEFER and refusal.reason in ("collision", "priority"):
        # Long enough for its next call, but a loop that never returns must not block the others.
        life = min(max(2 * (loop.cadence.every if loop.cadence else 0), 30 * MINUTE), HOUR)
        join_line(s, asked, s.now + life)
    elif refusal.reason not in ("not-due", "already-running"):
        s.ledger.leave_line(loop.id)
    outcome = runs.SKIPPED if refusal.decision == SKIP else runs.DEFERRED
    run = Run(
        loop.id, s.now, outcome, outcome, 0, id=run_id, targets=asked.targets, paths=asked.paths
    )
    run.reason, run.blocked_by, run.retry_at = refusal.reason, refusal.blocked_by, refusal.retry_at
    run.own_pause = refusal.own_pause
    s.ended.append((run, {}))


def join_line(s: Situation, asked: Claim, until: float, token: str = "") -> None:
    same = (
        w.since for w in s.ledger.waits if w.holder == asked.holder and w.things == asked.things
    )
    since = next(same, None) or s.now
    s.ledger.leave_line(asked.holder)
    s.ledger.waits.append(
        Wait(asked.holder, asked.targets, asked.paths, since=since, expires=until, token=token)
    )


def valid(s: Situation, loop: str, number: int | None) -> Lease | None:
    lease = s.ledger.run_of(loop, number)
    return lease if lease and lease.live(s.now) and not lease.result else None


def extend(s: Situation, lease: Lease, ttl: float | None = None) -> None:
    lease.ttl, lease.brief = ttl or lease.ttl, False
    lease.expires = s.now + lease.ttl if ttl else max(s.now + lease.ttl, lease.expires or 0)


def drop_claims(lease: Lease, targets: list[str], paths: list[str]) -> None:
    lease.claims_changed = True
    lease.dropped += [target for target in lease.targets if target in targets]
    lease.targets = [target for target in lease.targets if target not in targets]
    lease.paths = [path for path in lease.paths if path not in paths]


def end(
    s: Situation, lease: Lease, result: Result, at: float | None = None, log: bool = True
) -> Run:
    default = runs.SUCCESS if lease.mode == ACT else runs.REPORT_ONLY
    run = Run(
        loop=lease.holder,
        at=lease.started,
        outcome=result.outcome or default,
        kind=result.kind if result.outcome else default,
        duration=max(0, round((at or s.now) - lease.started, 3)),
        id=lease.id,
        lease=lease.number,
        slot=lease.slot,
        targets=list(dict.fromkeys(lease.dropped + lease.targets)),
        paths=lease.paths,
        tokens=lease.reserved or None,  # with nothing to go by, the figure is unknown, not zero
        source=runs.ESTIMATE if lease.reserved else "",
        claims_changed=lease.claims_changed,
    )
    _charge(run, result)
    if own := own_entry(s, lease):
        run = runs.with_own_entry(run, own)
        if own.outcome and not result.outcome:  # the agent's word outranks our default
            run.outcome, run.kind, run.error = own.outcome, own.kind, own.error
    if not log:
        run.unlogged = True
    s.ledger.release(lease)
    _record(s, run, {"mode": lease.mode, **result.extra})
    return run


def finish(s: Situation, report: Report) -> Run | None:
    """Take a run's result. Returns the run as it now stands, or None if there is none to change."""
    result, lease = report.result, s.ledger.run_of(report.loop, report.lease)
    if lease and lease.driver == "run" and not report.by_driver and lease.live(report.at):
        # `run` logs the line when the command exits, with the tokens that it has measured.
        if lease.result:
            return None
        lease.result = result
        drop_claims(lease, lease.targets, lease.paths)
        return Run(
            lease.holder, lease.started, result.outcome or runs.SUCCESS, tokens=result.tokens
        )
    if lease:
        result = _joined(lease.result, result) if lease.result else result
        return end(s, lease, result if lease.live(report.at) else _late(result), report.at)
    earlier = s.ended_run(report.loop, report.lease)
    if not earlier or not (earlier.unlogged or earlier.kind in (runs.UNREPORTED, runs.CANCELLED)):
        return None
    in_time = earlier.unlogged or (earlier.kind == runs.UNREPORTED and report.at < earlier.end)
    result = result if in_time else _late(result)
    run = earlier.but(duration=max(0, report.at - earlier.at), unlogged=False)
    if result.outcome or not earlier.unlogged:
        run.outcome, run.kind = (
            result.outcome or runs.SUCCESS,
            result.kind if result.outcome else runs.SUCCESS,
        )
    _charge(run, result)
    if any(unsent is earlier for unsent, _ in s.ended):
        s.ended = [pair for pair in s.ended if pair[0] is not earlier]
    elif not earlier.unlogged:
        run.id, run.replaces = report.id, earlier.key
    _record(s, run, result.extra)
    return run


def _joined(told: Result, seen: Result) -> Result:
    """What a command told `finish`, with what its supervisor saw: a failure, or measured tokens."""
    result = (seen if seen.outcome else told).but(cost=seen.cost, extra=told.extra | seen.extra)
    result.error = told.error or result.error
    counted = seen if seen.source == runs.MEASURED or told.tokens is None else told
    return result.but(tokens=counted.tokens, source=counted.source)


def _late(result: Result) -> Result:
    extra = {**result.extra, **({"reported_outcome": result.outcome} if result.outcome else {})}
    return result.but(
        outcome=runs.SUPERSEDED, kind=runs.SUPERSEDED, reason="lease-lost", extra=extra
    )


def why_ended(s: Situation, loop: str, number: int) -> str:
    run, successor = s.ended_run(loop, number), s.ledger.run_of(loop)
    if successor and successor.number == number:
        return f"{loop}'s lease {number} has {'finished' if successor.result else 'expired'}"
    fates = {runs.UNREPORTED: "expired", runs.CANCELLED: "was cancelled"}
    fate = f"{fates.get(run.kind, 'ended')} at {s.when(run.end)}" if run else "is not known"
    return f"{loop}'s lease {number} {fate}" + (
        f", and lease {successor.number} is live" if successor else ""
    )


def _charge(run: Run, result: Result) -> None:
    run.reason, run.error, run.cost = result.reason, result.error, result.cost
    if result.tokens is not None:
        run.tokens, run.source = result.tokens, result.source


def _record(s: Situation, run: Run, extra: dict[str, object]) -> None:
    s.history.add(run)
    s.ended.append((run, extra))


def own_entry(s: Situation, lease: Lease) -> Run | None:
    """The entry that the agent has logged for this run itself. Agents' times are only rough."""
    for run in s.history.recent.get(lease.holder, ()):
        if run.lease is None and run.stamp not in lease.seen and run.at >= lease.started - HOUR:
            return run
    return None


def settle(s: Situation, finishing: int | None = None) -> None:
    """End each run that is over although nobody has called `finish`."""
    s.ledger.waits = [wait for wait in s.ledger.waits if wait.live(s.now)]
    # An expired lock blocks nobody. It stays a while so that `locks --sweep` can report it.
    s.ledger.leases = [n for n in s.ledger.leases if n.kind == LEASE or n.live(s.now - 7 * DAY)]
    for lease in s.ledger.runs:
        lapsed, own = not lease.live(s.now - (0 if lease.brief else s.skew)), own_entry(s, lease)
        if lease.number == finishing and not lapsed:
            continue
        if lapsed or (own and lease.brief):
            result = lease.result or Result(runs.UNREPORTED, runs.UNREPORTED, reason="expired")
            stop = min(s.now, lease.expires or s.now)
            if own and lease.brief:
                stop = min(stop, max(own.end, lease.started))
            end(s, lease, result, stop, log=not (own and lease.brief))


def recover(s: Situation) -> None:
    """A mirror that the ledger has never heard of is a live lease whose record was lost."""
    for shown in (notes.mirror for notes in s.project.notes if notes.mirror):
        past = s.history.recent.get(shown.holder, ())
        over = any(run.key == shown.id or run.at > shown.started + 1 for run in past if run.lease)
        if shown.live(s.now) and not over and not s.ledger.run_of(shown.holder):
            s.ledger.leases.append(shown.but(place=None, kind=LEASE))
        s.ledger.counter = max(s.ledger.counter, shown.number)
