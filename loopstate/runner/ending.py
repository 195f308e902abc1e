"""How a supervised run ended: the result for its log line, and the answer for its caller."""

from __future__ import annotations

from loopstate.agents.usage import Usage
from loopstate.decide import breaker
from loopstate.gate import holding
from loopstate.model.errors import LeaseLost, LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.reasons import traits
from loopstate.model.record import Record
from loopstate.model.runs import Result
from loopstate.model.terms import Outcome, Reason
from loopstate.read.cache import digest
from loopstate.read.provider_errors import failure_of_command
from loopstate.repository.files import Repository
from loopstate.runner.answers import Ending
from loopstate.runner.lease_watch import Stop

# As 0.1.0 spelled a digest, so that its failures and ours can be alike.
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")


class Exit(Record):
    """What the supervisor saw."""

    code: int | None  # None if the command never started
    stop: Stop | None = None  # None if it went well
    last_error: bytes = b""  # the end of its standard error
    last_output: bytes = b""  # and of its standard output


def after_our_fault(error: Exception, code: int | None) -> Exit:
    """Describe the exit of a run in which loopstate itself failed.

    The error's own words are left out, since they may hold a secret.
    """
    return Exit(code, Stop(Reason.KILLED, f"loopstate itself failed, with {type(error).__name__}"))


def result_of(exit: Exit, usage: Usage, lease: Lease, extra: dict[str, object]) -> Result:
    result = Result(extra={**extra, "exit_code": exit.code})
    if exit.stop:
        reason = exit.stop.reason
        outcome = Outcome.CANCELLED if traits(reason).is_cancelled else Outcome.FAILED
        result = result.but(outcome=outcome, kind=outcome, reason=reason, error=exit.stop.why)
        if traits(reason).has_exit_code:
            result.error_kind = _fingerprint(exit)
        if reason == Reason.AGENT_ERROR and usage.end and usage.end.fault:
            result.failure = usage.end.fault.failure
    if exit.code is None:
        result.tokens = 0
    return usage.charge(result, lease.reserved)


def _fingerprint(exit: Exit) -> str:
    """Digest a failure's exit code and last line of error output.

    That lets the breaker tell like failures from unlike, with no error text in the log.
    """
    last_line = exit.last_error.decode(errors="replace").strip().rpartition("\n")[2]
    return digest(f"{exit.code} {breaker.signature(last_line)}")[:6].translate(_DIGITS_AS_LETTERS)


def _with_cause(result: Result, exit: Exit, now: float) -> Result:
    """Read the cause of a failure from the command's last words, where no adapter has told it."""
    if not result.failure and result.reason == Reason.EXIT_CODE:
        error = exit.last_error.decode(errors="replace")
        output = exit.last_output.decode(errors="replace")
        result = result.but(failure=failure_of_command(error, output, now))
    return result


def finish_unsupervised(repo: Repository, lease: Lease, error: Exception) -> Ending:
    exit = after_our_fault(error, code=None)
    return finish(repo, lease, exit, result_of(exit, Usage(), lease, {}))


def finish(repo: Repository, lease: Lease, exit: Exit, result: Result) -> Ending:
    result = _with_cause(result, exit, repo.clock())
    ending = Ending(
        loop=lease.holder,
        lease=lease.number,
        outcome=Outcome.UNREPORTED,
        message=exit.stop.why if exit.stop else "",
        tokens=result.tokens,
        command_exit=exit.code,
        refused=exit.stop is not None and traits(exit.stop.reason).is_taken_away,
    )
    try:
        finished = holding.finish(repo.fresh(), lease.holder, lease.number, result, by_driver=True)
    except LeaseLost as error:
        return ending.but(outcome=Outcome.SUPERSEDED, message=str(error), refused=True)
    except (LoopstateError, OSError) as error:
        return ending.but(message=str(error))
    ending = ending.but(
        outcome=finished.outcome, tokens=finished.tokens, is_estimate=finished.is_estimate
    )
    if finished.kind in (Outcome.FAILED, Outcome.RATE_LIMITED) and not ending.message:
        ending.message = finished.error or "it reported a failure"
    return ending
