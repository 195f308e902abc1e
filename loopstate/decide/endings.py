"""What the log gets: for a refusal, a result, a late result, and a lease that nobody finished."""

from __future__ import annotations

from loopstate.decide.situation import LogEntry, Refusal, Situation
from loopstate.model.claims import Claim
from loopstate.model.clock import HOUR, MINUTE, day_start
from loopstate.model.count_once import with_outcome_of, with_own_entry
from loopstate.model.failures import Cause, Failure
from loopstate.model.ledger import Lease
from loopstate.model.runs import RESULT_MAY_COME, Report, Result, Run
from loopstate.model.terms import Driver, Mode, Outcome, Reason, TokenSource, Verdict

_TURNED_AWAY_WITHIN = MINUTE  # a longer run with no figure is charged its reservation


def result_unasked(lease: Lease, reason: Reason) -> Result:
    """Make the result of a run that is ended for this reason, and not by a `finish`."""
    if lease.cancelled:
        return Result(Outcome.CANCELLED, Outcome.CANCELLED, reason=Reason.CANCELLED)
    return lease.result or Result(Outcome.UNREPORTED, Outcome.UNREPORTED, reason=reason)


def of_refusal(situation: Situation, asked: Claim, refusal: Refusal, run_id: str) -> LogEntry:
    outcome = Outcome.SKIPPED if refusal.verdict == Verdict.SKIP else Outcome.DEFERRED
    run = Run(
        loop=asked.holder,
        at=situation.now,
        outcome=outcome,
        kind=outcome,
        tokens=0,
        id=run_id,
        targets=asked.targets,
        paths=asked.paths,
        reason=refusal.reason,
        blocked_by=refusal.blocked_by,
        retry_at=refusal.retry_at,
        own_pause=refusal.own_pause,
        slot=refusal.slot,
    )
    return LogEntry(run)


def of_lease(situation: Situation, lease: Lease, result: Result, at: float) -> LogEntry:
    """Make the entry of a run that ends at this time, with this result."""
    usual_outcome = Outcome.SUCCESS if lease.mode == Mode.ACT else Outcome.REPORT_ONLY
    run = Run(
        loop=lease.holder,
        at=lease.started,
        outcome=usual_outcome,
        kind=usual_outcome,
        duration=max(0, round(at - lease.started, 3)),
        id=lease.id,
        lease=lease.number,
        slot=lease.slot,
        targets=list(dict.fromkeys(lease.dropped_targets + lease.targets)),
        paths=lease.paths,
        claims_changed=lease.claims_changed,
        agent=lease.agent,
        is_try=lease.is_try,
    )
    if lease.reserved:  # with nothing to go by, the figure is unknown, not zero
        run = run.but(tokens=lease.reserved, token_source=TokenSource.ESTIMATE)
    run = _with_result(run, result)
    if run.targets and result.branches is not None:
        run.changed = [each for each in run.targets if _was_changed(situation, each, result)]
    own = _agents_own_entry(situation, lease)
    if own:
        run = with_own_entry(run, own)
        if own.lease is not None:
            run.replaces = own.key
        if own.outcome and not result.outcome:  # the agent's word outranks our default
            run = with_outcome_of(run, own)
    extra: dict[str, object] = {"mode": lease.mode}
    if lease.serves and lease.target:
        extra["target"] = lease.target
    return LogEntry(run, extra | result.extra, result.commits, result.summary, result.proposal)


def _was_changed(situation: Situation, target: str, result: Result) -> bool:
    """Say whether a run changed a target.

    If the clone has no branch of that target, any change may have been to it.
    """
    branches = result.branches or {}
    known = situation.links.names(target) & branches.keys()
    if known:
        return any(branches[name] for name in known)
    return bool(result.commits) or any(branches.values())


def of_report(situation: Situation, report: Report) -> LogEntry | Lease | None:
    """Work out what a call of `finish` comes to.

    That is a log entry; or the lease with the result put by, for its supervisor to log; or None
    if the run already has its result.
    """
    lease = situation.ledger.run_of(report.loop, report.lease)
    if not lease:
        return _of_late_report(situation, report)
    in_time = lease.live(report.at)
    if lease.driver == Driver.RUN and not report.by_driver and in_time:
        # `run` frees the claims and logs the line once the command's processes are gone.
        if lease.result or lease.cancelled:
            return None
        return lease.but(result=report.result)
    result = report.result
    if lease.result:
        result = _joined(told=lease.result, seen=result)
    if lease.cancelled:
        result = result.but(
            outcome=Outcome.CANCELLED, kind=Outcome.CANCELLED, reason=Reason.CANCELLED
        )
    elif not in_time:
        result = _superseded(result)
    return of_lease(situation, lease, result, report.at)


def _of_late_report(situation: Situation, report: Report) -> LogEntry | None:
    """Make the entry for a result that comes late, if its run can still take one.

    The clock, `cancel` or the agent's own entry has already ended that run.
    """
    earlier = situation.ended_run(report.loop, report.lease)
    if not earlier or not (earlier.unlogged or earlier.kind in RESULT_MAY_COME):
        return None
    only_delayed = earlier.kind == Outcome.UNREPORTED and report.at < earlier.end
    result = report.result
    if not earlier.unlogged and not only_delayed:
        result = _superseded(result)
    run = earlier.but(duration=max(0, report.at - earlier.at), unlogged=False)
    if not earlier.unlogged:
        run = run.but(outcome=Outcome.SUCCESS, kind=Outcome.SUCCESS)
    run = _with_result(run, result)
    if earlier.unlogged and earlier.kind == Outcome.FAILED and run.kind == Outcome.SUCCESS:
        run = with_outcome_of(run, earlier)  # a failure that its agent has admitted stands
    is_unwritten = earlier.unlogged or any(e.run is earlier for e in situation.new_entries)
    if not is_unwritten:
        run = run.but(id=report.id, replaces=earlier.key)
    return LogEntry(run, result.extra, summary=result.summary, proposal=result.proposal)


def overdue(situation: Situation, finishing: int | None = None) -> list[LogEntry]:
    """Make the entries of the runs that are over although nobody has called `finish`.

    `finishing` is the lease whose `finish` is being called now.
    """
    entries = []
    for lease in situation.ledger.runs:
        grace = 0 if lease.ends_with_slot else situation.skew
        lapsed = not lease.live(situation.now - grace)
        if lease.number == finishing and not lapsed:
            continue
        result = result_unasked(lease, Reason.EXPIRED)
        stop = min(situation.now, lease.expires or situation.now)
        own = _agents_own_entry(situation, lease)
        if own and lease.ends_with_slot:
            entry = of_lease(situation, lease, result, min(stop, max(own.end, lease.started)))
            # An entry that is dated another day needs our line, or both days would count the run.
            unlogged = day_start(own.at, situation.tz) == day_start(lease.started, situation.tz)
            entries.append(entry.but(run=entry.run.but(unlogged=unlogged)))
        elif lapsed:
            entries.append(of_lease(situation, lease, result, stop))
    return entries


def _agents_own_entry(situation: Situation, lease: Lease) -> Run | None:
    """Find the entry that the agent has logged for this run itself.

    Agents' times are only rough.
    """
    for run in situation.history.recent.get(lease.holder, ()):
        is_new = run.lease is None and run.stamp not in lease.earlier_entry_ids
        if is_new and run.latest_start >= lease.started - HOUR:
            return run
        if _imitates_our_line(situation, lease, run):
            return run
    return None


def _imitates_our_line(situation: Situation, lease: Lease, run: Run) -> bool:
    """Say whether an agent wrote this entry in the form of ours.

    While a lease is live, we log no run of its loop that the ledger does not know.
    """
    if run.lease is None or run.lease < lease.number or run.at < lease.started - MINUTE:
        return False
    return run.id != lease.id and all(run.key != ours.key for ours in situation.ledger_runs)


def _with_result(run: Run, result: Result) -> Run:
    run = run.but(reason=result.reason, error=result.error, cost=result.cost)
    run.error_kind = result.error_kind
    run.denied = result.denied
    if result.outcome:
        run = run.but(outcome=result.outcome, kind=result.kind)
    if result.tokens is not None:
        run = run.but(tokens=result.tokens, token_source=result.token_source)
    run.agent = result.agent or run.agent
    if run.kind == Outcome.FAILED and result.failure and result.failure.cause != Cause.OWN:
        return _with_cause(run, result.failure, is_counted=result.tokens is not None)
    return run


def _with_cause(run: Run, failure: Failure, is_counted: bool) -> Run:
    run = run.but(cause=failure.cause)
    if not is_counted and (run.duration or 0) < _TURNED_AWAY_WITHIN:
        run = run.but(tokens=0, token_source=TokenSource.ESTIMATE)
    if failure.cause == Cause.ACCOUNT:
        return run
    outcome = Outcome.RATE_LIMITED
    return run.but(
        outcome=outcome, kind=outcome, reason=Reason.RATE_LIMIT, retry_at=failure.resets_at
    )


def _joined(told: Result, seen: Result) -> Result:
    """Join what a command told `finish` with what its supervisor saw.

    That may be a failure, or measured tokens.
    """
    decisive = seen if seen.outcome else told
    counted = told
    if seen.token_source in (TokenSource.MEASURED, TokenSource.PARTIAL) or told.tokens is None:
        counted = seen
    return decisive.but(
        error=told.error or decisive.error,
        error_kind="" if told.error else decisive.error_kind,
        tokens=counted.tokens,
        token_source=counted.token_source,
        cost=told.cost if seen.cost is None else seen.cost,
        extra=told.extra | seen.extra,
        summary=told.summary or seen.summary,
        failure=_weightier(told.failure, seen.failure),
        agent=seen.agent or told.agent,
        commits=seen.commits,
        branches=seen.branches,
        denied=seen.denied,
        proposal=seen.proposal,
    )


def _weightier(told: Failure | None, seen: Failure | None) -> Failure | None:
    """Choose between the failure that was told and the one that was seen.

    A failure is the loop's own only for want of a sign of anything else.
    """
    if told and told.cause != Cause.OWN:
        return told
    return seen or told


def _superseded(result: Result) -> Result:
    extra = dict(result.extra)
    if result.outcome:
        extra["reported_outcome"] = result.outcome
    return result.but(
        outcome=Outcome.SUPERSEDED, kind=Outcome.SUPERSEDED, reason=Reason.LEASE_LOST, extra=extra
    )
