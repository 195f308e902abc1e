"""One granted run: start its command, keep its lease alive, stop it when it must, and finish."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

from loopstate.agents.usage import Usage
from loopstate.decide import breaker, budget, leases, pauses
from loopstate.gate import holding
from loopstate.model.clock import iso, span
from loopstate.model.errors import LeaseLost, LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.runs import Result
from loopstate.model.terms import Outcome, Reason, TokenSource
from loopstate.model.wording import amount
from loopstate.read.cache import digest
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.child import EXITED, Alarm, Child, Sink, argv
from loopstate.work import worktrees

LOOK_EVERY, LOOK_EVERY_SHARED = 0.5, 10  # seconds between looks at the ledger and the kill switch
_TIME_TO_EXIT = 1
_LEASE_LOST, _OVER_CAP, _TIMEOUT, _PAUSED = "lease-lost", "budget", "timeout", "paused"


@dataclass
class Ending:
    loop: str
    lease: int
    outcome: str
    message: str
    tokens: int | None
    command_exit: int | None
    refused: bool  # the lease or the right to run was taken away

    @property
    def exit_code(self) -> int:
        return 2 if self.refused else 0 if self.command_exit == 0 and not self.message else 1


class Supervisor:
    def __init__(
        self,
        repo: Repository,
        loop: Loop,
        lease: Lease,
        alarm: Alarm,
        out: Sink,
        err: Sink,
        cwd: str | None,
        stdin: bool = True,
    ) -> None:
        self.loop, self.lease, self.usage = loop, lease, Usage()
        self._repo, self._out, self._err, self._cwd, self._stdin = repo, out, err, cwd, stdin
        self._alarm, self.stop = alarm, alarm.ring
        self._cap: int | None = loop.max_tokens_per_run
        self._passed_cap = 0.0
        self._last_error, self._why, self._cancelled = b"", "", False

    def run(self, base: str | None = None) -> Ending:
        self._repo.clock.start()
        extra: dict[str, object] = {}
        with contextlib.ExitStack() as stack:
            try:
                place = stack.enter_context(self._workplace(base, extra))
                code, cause = self._command(*place)
            except (OSError, LoopstateError) as error:
                code, cause, self._why = None, "not-started", f"the command did not start: {error}"
            ending = self._finish(self._result(code, cause, extra), code, cause)
            extra["outcome"] = ending.outcome
            return ending

    @contextlib.contextmanager
    def _workplace(
        self, base: str | None, extra: dict[str, object]
    ) -> Iterator[tuple[str | None, dict[str, str]]]:
        if not self.loop.worktree:
            yield self._cwd, {}
            return
        tree = worktrees.create(self._repo, self.lease, base)
        extra |= {"branch": tree.branch, "base": tree.base}
        try:
            yield (
                self._repo.site.folder_in(tree.path),
                {
                    "TMPDIR": tree.scratch,
                    "LOOPSTATE_WORKTREE": tree.path,
                    "LOOPSTATE_BASE": tree.base,
                },
            )
        finally:
            worktrees.leave(self._repo, tree, str(extra.get("outcome", Outcome.FAILED)))

    def _command(self, cwd: str | None, env: dict[str, str]) -> tuple[int, str]:
        lease, started = self.lease, time.monotonic()
        env |= {
            "LOOPSTATE_LOOP": lease.holder,
            "LOOPSTATE_LEASE": str(lease.number),
            "LOOPSTATE_MODE": lease.mode,
            "LOOPSTATE_ROOT": self._repo.site.root,
        }
        if self._repo.clock.pretends:  # the command's own calls must see the same clock
            env["LOOPSTATE_NOW"] = iso(lease.started + 0.999)
        if self._left() <= 0:
            raise LoopstateError("its lease ran out first")
        child = Child(
            argv(self.loop.command or []),
            cwd,
            env,
            self._on_output,
            self._on_error,
            self._alarm,
            self._left(),
            self._stdin,
        )
        every = min(LOOK_EVERY_SHARED if self._repo.shares_ledger else LOOK_EVERY, lease.ttl / 4)
        cause, pause = None, min(every, 0.1)
        try:
            while not (cause := self._alarm.wait(pause) or self._look()):
                child.allow(self._left())
                left = (
                    self.loop.timeout - (time.monotonic() - started) if self.loop.timeout else every
                )
                if left <= 0:
                    cause, self._why = _TIMEOUT, f"it ran for over {span(self.loop.timeout)}"
                    break
                pause = min(every, left)
        finally:
            # Without a lease, each further moment may overlap a successor's work.
            code = child.end(1) if cause == _LEASE_LOST else child.end()
        self.usage.close()
        return code, cause

    def _left(self) -> float:
        return (self.lease.expires or 0) - self._repo.clock()

    def _on_output(self, data: bytes) -> None:
        self._out(data)
        self.usage.feed(data)
        if self._over_cap():
            self.stop(_OVER_CAP)

    def _on_error(self, data: bytes) -> None:
        self._err(data)
        self._last_error = (self._last_error + data)[-500:]

    def _over_cap(self) -> bool:
        if self._cap is None or self.usage.counted <= self._cap:
            return False
        # A final figure comes as the agent exits. Only a command that then goes on is stopped.
        self._passed_cap = self._passed_cap or time.monotonic()
        return not self.usage.complete or time.monotonic() > self._passed_cap + _TIME_TO_EXIT

    def _look(self) -> str | None:
        """Why the command must stop, if it must. Renews the lease when that is due."""
        try:
            self._repo = self._repo.fresh()
            due = self._left() < self.lease.ttl * 2 / 3 or self.usage.counted > self.lease.reserved
            cause = (
                commit.update(self._repo, self._inspect)
                if due
                else views.look(self._repo, lambda t: self._inspect(t, False))
            )
        except (LoopstateError, OSError) as error:
            # A half-saved file or a remote that is away: go on for as long as the lease lasts.
            self._why = str(error) if self._left() <= 0 else ""
            return _LEASE_LOST if self._why else None
        if isinstance(cause, Lease):
            self.lease = cause
            return _OVER_CAP if self._over_cap() else None
        return cause

    def _inspect(self, t: Transaction, renew: bool = True) -> Lease | str:
        lease = t.ledger.run_of(self.loop.id, self.lease.number)
        if not lease or not lease.live(t.now):
            ended = t.ended_run(self.loop.id, self.lease.number)
            self._cancelled = bool(ended and ended.kind == Outcome.CANCELLED)
            self._why = leases.why_ended(t, self.loop.id, self.lease.number)
            return _LEASE_LOST
        loop = t.policy.loops.get(self.loop.id, self.loop)
        if pause := pauses.refusal(t, loop):
            self._why = pause.headline
            return _PAUSED
        room = budget.room(t, loop)
        caps = (loop.max_tokens_per_run, None if room is None else room + lease.reserved)
        self._cap = min((cap for cap in caps if cap is not None), default=None)
        if renew:
            lease = t.hold(leases.extended(lease, t.now))
            lease.reserved = max(
                lease.reserved, min(self.usage.counted, self._cap or self.usage.counted)
            )
        return lease

    def _result(self, code: int | None, cause: str, extra: dict[str, object]) -> Result:
        result = Result(extra={**extra, "exit_code": code})
        if cause == _OVER_CAP:
            self._why = f"it passed its cap of {amount(self._cap)} tokens"
        elif cause.startswith("SIG"):
            self._why, cause = f"loopstate received {cause}", "signal"
        elif cause == EXITED and code:
            self._why, cause = f"the command exited with {code}", "exit-code"
        if cause != EXITED:
            kind = (
                Outcome.CANCELLED if cause in ("signal", _PAUSED, _LEASE_LOST) else Outcome.FAILED
            )
            result = result.but(outcome=kind, kind=kind, reason=Reason(cause), error=self._why)
        if cause == "exit-code":
            result.error += f" ({self._fingerprint(code)})"
        if self.usage.classes:
            result.extra["usage"], result.cost = self.usage.classes, self.usage.cost
            result.tokens = (
                self.usage.counted
                if self.usage.complete
                else max(self.usage.counted, self.lease.reserved)
            )
            result.token_source = (
                TokenSource.MEASURED if self.usage.complete else TokenSource.ESTIMATE
            )
        elif code is None:
            result.tokens = 0
        return result

    def _fingerprint(self, code: int | None) -> str:
        """Lets the breaker tell like failures from unlike, with no error text in the log."""
        last = self._last_error.decode(errors="replace").strip().rpartition("\n")[2]
        return "kind " + digest(f"{code} {breaker.signature(last)}")[:6].translate(
            str.maketrans("0123456789", "ghjkmnpqrs")
        )

    def _finish(self, result: Result, code: int | None, cause: str) -> Ending:
        ending = Ending(
            self.loop.id,
            self.lease.number,
            Outcome.CANCELLED,
            self._why,
            result.tokens,
            code,
            cause in (_LEASE_LOST, _PAUSED),
        )
        if self._cancelled and result.tokens is None:
            return ending  # `cancel` has logged the run, and there is nothing to add
        try:
            run = holding.finish(
                self._repo.fresh(), self.loop.id, self.lease.number, result, by_driver=True
            )
            ending.outcome, ending.tokens = run.outcome, run.tokens
            if run.kind == Outcome.FAILED:
                ending.message = ending.message or run.error or "it reported a failure"
        except LeaseLost as error:
            ending.outcome, ending.message, ending.refused = Outcome.SUPERSEDED, str(error), True
        except (LoopstateError, OSError) as error:
            ending.outcome, ending.message = Outcome.UNREPORTED, str(error)
        return ending
