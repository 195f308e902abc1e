"""What the holder of a lease does with it: renew it, and finish its run."""

from __future__ import annotations

import shlex
import time

from loopstate.decide import leases
from loopstate.decide.situation import LogEntry
from loopstate.model.errors import LeaseLost, LoopstateError
from loopstate.model.failures import Cause, Failure
from loopstate.model.ledger import Lease
from loopstate.model.record import Record
from loopstate.model.results import ShownClaim
from loopstate.model.runs import MAX_OWN_COMMITS, MAX_SUMMARY, REFUSED, Report, Result
from loopstate.model.terms import Driver, Outcome, TokenSource
from loopstate.model.wording import one_line
from loopstate.read.site import own_git_dir
from loopstate.read.values.outcomes import outcome_kind
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.ledger_ref import git_timeout
from loopstate.store.log_lines import new_id
from loopstate.store.outbox import Outbox
from loopstate.store.records import Unreachable
from loopstate.system.polling import tries

_PATIENCE = 20  # times the wait for one answer, which makes five minutes


class Finished(Record):
    NOT_IN_JSON = ("kind", "error", "is_estimate")

    loop: str
    lease: int
    outcome: str
    tokens: int | None
    kind: Outcome = Outcome.OTHER
    error: str = ""
    is_estimate: bool = False


def renew(repo: Repository, name: str, number: int, ttl: float | None = None) -> ShownClaim:
    loop = _loop_id(repo, name)

    def extend(transaction: Transaction) -> Lease:
        transaction.spares_checkout = True
        lease = leases.require_valid(transaction, loop, number)
        return transaction.hold(leases.extended(lease, transaction.now, ttl))

    return ShownClaim.of(commit.update(repo, extend))


def result_from_caller(
    outcome: str | None,
    tokens: int | None,
    error: str | None,
    extra: dict[str, object],
    summary: str = "",
) -> Result:
    """Make a result of what a caller gave `finish`. An error with no outcome is a failure."""
    # A bar would make the line read as the log's format example.
    outcome = one_line(outcome or "", 80).replace("|", "/")
    if error and not outcome:
        outcome = Outcome.FAILED
    kind = outcome_kind(outcome)
    if kind in REFUSED:
        raise LoopstateError(
            f"{outcome!r} is what the log calls a refusal, which costs nothing. "
            "For a run that did nothing, give no-op."
        )
    result = Result(outcome or None, kind, tokens, error=one_line(error or ""), extra=extra)
    return result.but(summary=one_line(summary, MAX_SUMMARY))


def finish(
    repo: Repository, name: str, number: int, result: Result, by_driver: bool = False
) -> Finished:
    """End a run. A late result is logged as superseded, and then raises LeaseLost."""
    repo.leave_the_future()
    result = _with_cause(result, repo.clock())
    if repo.clock.pretends and result.failure and result.failure.reset_words:
        result = result.but(failure=_as_of(result.failure, repo.clock()))
    report = Report(_loop_id(repo, name), number, result, repo.clock(), new_id(), by_driver)

    if repo.site.top and repo.site.here != repo.site.root and not by_driver:
        from loopstate.inbox import escalations

        escalations.collect(repo, repo.site.top, report.loop)

    def end(transaction: Transaction) -> tuple[LogEntry | Lease | None, str]:
        why_ended = leases.why_ended(transaction, report.loop, number)
        lease = transaction.ledger.run_of(report.loop, number)
        if transaction.shared:
            _share_notes(repo, transaction, report.loop)
        return transaction.finish(_with_commits(repo, report, lease)), why_ended

    try:
        change, why_ended = commit.update(repo, end, finishing=number)
    except Unreachable as error:
        with commit.write_lock(repo):
            Outbox(repo.site.state_dir).add(report)
        if not repo.choose_store().is_on_runner:
            advice = "The result is kept. The next call or `loopstate sync` sends it."
            raise Unreachable(f"{error}\n{advice}") from None

        change, why_ended = _deliver_from_a_runner(repo, report, error)
    if change is None:
        raise LeaseLost(why_ended)
    if isinstance(change, Lease):  # its supervisor logs it when the command exits
        return Finished(report.loop, number, result.outcome or Outcome.SUCCESS, result.tokens)
    run = change.run
    if run.kind == Outcome.SUPERSEDED:
        raise LeaseLost(f"{why_ended}\nThe result is logged as superseded, and its tokens count.")
    is_estimate = run.token_source == TokenSource.ESTIMATE
    return Finished(run.loop, number, run.outcome, run.tokens, run.kind, run.error, is_estimate)


def _share_notes(repo: Repository, transaction: Transaction, name: str) -> None:
    """Give the shared ledger the loop's notes, since its next run may be on another machine."""
    from loopstate.repository import notes

    loop = repo.policy.loops.get(name)
    for file in notes.names_for(repo, [loop] if loop else []):
        notes.take_in(repo, transaction, file)


def _with_cause(result: Result, now: float) -> Result:
    """Read the cause of a failure from the run's error, where no adapter has told it."""
    is_limited = result.outcome == Outcome.RATE_LIMITED
    if result.failure or not (is_limited or (result.kind == Outcome.FAILED and result.error)):
        return result
    from loopstate.read.provider_errors import failure_in

    failure = failure_in(result.error, now)
    if is_limited and failure.cause == Cause.OWN:  # the caller knows better than the words
        failure = Failure(Cause.OUTAGE)
    return result.but(kind=Outcome.FAILED, failure=failure)


def _as_of(failure: Failure, now: float) -> Failure:
    """Read a failure's reset time again, as of `now`.

    An adapter reads a reset by the real clock.
    """
    from loopstate.read.provider_errors import reset_in

    return failure.but(resets_at=reset_in(failure.reset_words, now))


def _with_commits(repo: Repository, report: Report, lease: Lease | None) -> Report:
    """Add the commits made in the caller's checkout, for a pre-flight that must know its echo."""
    if not lease or not lease.serves or lease.driver == Driver.RUN or not repo.site.top:
        return report
    from loopstate.system import reflog

    started_really = time.time() - (report.at - lease.started)
    commits = reflog.commits_made(own_git_dir(repo.site.top), started_really)
    return report.but(result=report.result.but(commits=commits[-MAX_OWN_COMMITS:]))


def _loop_id(repo: Repository, name: str) -> str:
    """Resolve the name of a loop whose run is ending.

    A run can end although its files are damaged, or no longer declare its loop.
    """
    id = repo.policy.resolve(name)
    if id in repo.policy.loops or views.current(repo).ledger.run_of(id):
        return id
    repo.require_files()
    return repo.policy.loop(name).id


def _deliver_from_a_runner(
    repo: Repository, report: Report, error: Unreachable
) -> tuple[LogEntry | Lease | None, str]:
    """Retry a report that is in the outbox.

    Return what became of it, and why its lease has ended.
    """

    def fate(transaction: Transaction) -> tuple[LogEntry | Lease | None, str]:
        why_ended = leases.why_ended(transaction, report.loop, report.lease)
        run = transaction.ended_run(report.loop, report.lease)
        if run:
            return LogEntry(run), why_ended
        return transaction.ledger.run_of(report.loop, report.lease), why_ended

    for _ in tries(_PATIENCE * git_timeout(), pause=git_timeout()):
        try:
            return commit.update(repo, fate)
        except Unreachable as latest:
            error = latest
    raise Unreachable(
        f"{error}\nA later `loopstate sync` in this job sends the result. If there is none, "
        f"run this in any clone: {_command(report)}"
    )


def _command(report: Report) -> str:
    result = report.result
    words = ["loopstate", "finish", report.loop, f"--lease={report.lease}"]
    options = {"outcome": result.outcome, "tokens": result.tokens, "cost-usd": result.cost}
    words += [f"--{name}={value}" for name, value in options.items() if value is not None]
    return shlex.join(words)
