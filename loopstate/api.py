"""The Python API: the same gate as the command line."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from loopstate.decide.situation import Request
from loopstate.gate import admission, holding, locks, unlocking
from loopstate.gate.admission import Decision
from loopstate.gate.attending import attending
from loopstate.gate.locks import Locked, NotLocked
from loopstate.guard import hook_files, verdict
from loopstate.guard.verdict import Judgement
from loopstate.model.claims import Claim
from loopstate.model.errors import LeaseLost, LoopstateError, NeedsWsl
from loopstate.model.runs import MAX_USD
from loopstate.model.terms import Outcome
from loopstate.read.site import find_site
from loopstate.read.values import quantities
from loopstate.read.values import targets as spellings
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.system import environment
from loopstate.system.clock import Clock
from loopstate.system.startup import ON_WINDOWS

if TYPE_CHECKING:
    from loopstate.lint.findings import ShownFinding
    from loopstate.status.summary import Status

__all__ = ["Decision", "Gate", "GatedRun", "LeaseLost", "LoopstateError"]

Count = int | str  # 50000 or "50k"
Duration = timedelta | str  # such as "30m"


class Gate:
    """A repository's gate. Each call reads the files afresh. Errors raise LoopstateError."""

    def __init__(
        self, root: str | os.PathLike[str] | None = None, *, now: datetime | None = None
    ) -> None:
        if root is not None:
            root = os.fspath(root)
        self._root = root and os.path.abspath(root)
        self._site = find_site(root)
        self._clock = Clock()
        if now:
            self._clock = Clock(now.timestamp())

    def check(
        self,
        loop: str,
        *,
        targets: Iterable[str] = (),
        paths: Iterable[str] = (),
        pick: Iterable[str] = (),
        tokens: Count | None = None,
        ttl: Duration | None = None,
        manual: bool = False,
        dry_run: bool = False,
    ) -> Decision:
        """Decide, and take a lease or log the refusal."""
        request = self._request(loop, targets, paths, pick, tokens, ttl, manual)
        return admission.check(self._repository(), request, dry_run)

    def _request(
        self,
        loop: str,
        targets: Iterable[str],
        paths: Iterable[str],
        pick: Iterable[str],
        tokens: Count | None,
        ttl: Duration | None,
        manual: bool,
    ) -> Request:
        claim = spellings.asked(loop, _several(targets), _several(paths), self._site.here)
        return Request(claim, _count(tokens), _seconds(ttl), manual, picks=list(_several(pick)))

    def renew(self, loop: str, lease: int, *, ttl: Duration | None = None) -> None:
        """Extend a lease, or raise LeaseLost."""
        holding.renew(self._repository(), loop, lease, _seconds(ttl))

    def finish(
        self,
        loop: str,
        lease: int,
        *,
        outcome: str | None = None,
        tokens: Count | None = None,
        cost_usd: float | None = None,
        error: str | None = None,
        items_found: int = 0,
        actions_taken: int = 0,
        escalations: int = 0,
    ) -> None:
        """End the run and log it. A late result is logged as superseded, and raises LeaseLost."""
        counters: dict[str, object] = {
            "items_found": items_found,
            "actions_taken": actions_taken,
            "escalations": escalations,
        }
        result = holding.result_from_caller(outcome, _count(tokens), error, counters)
        result.cost = _dollars(cost_usd)
        holding.finish(self._repository(), loop, lease, result)

    def status(self) -> Status:
        """Return the loops, their claims and their spend, with the fields of `status --json`."""
        from loopstate.status.summary import status

        return status(Repository(self._site, self._clock))

    def lint(self) -> list[ShownFinding]:
        """List the findings in the working files."""
        from loopstate.lint import linter
        from loopstate.lint.findings import ShownFinding

        repo = Repository(find_site(self._root, self._site.here, own_worktree=True), self._clock)
        found = linter.findings(repo, views.files_only(repo))
        return [ShownFinding.of(finding) for finding in found]

    def lock(
        self,
        owner: str,
        *,
        targets: Iterable[str] = (),
        paths: Iterable[str] = (),
        lease: int | None = None,
        ttl: Duration | None = None,
        wait: Duration | None = None,
    ) -> Locked | NotLocked:
        """Take a lock or, with a lease, add claims to that run. The answer is true if it holds."""
        claim = spellings.asked(owner, _several(targets), _several(paths), self._site.here)
        if not claim.things:
            raise LoopstateError("give targets or paths: what should be locked?")
        request = locks.LockRequest(owner, claim, lease, _seconds(ttl))
        return locks.lock(self._repository(), request, _seconds(wait) or 0)

    def unlock(self, owner: str) -> None:
        """Free the owner's lock."""
        unlocking.unlock(self._repository(), owner, Claim(owner), None)

    def guard(
        self,
        loop: str,
        *,
        paths: Iterable[str] | None = None,
        staged: bool = False,
        lease: int | None = None,
    ) -> Judgement:
        """Judge these paths, the index, or else all that is uncommitted. True if it is allowed."""
        if paths is not None and staged:
            raise LoopstateError("give either paths or staged")
        listed = None if paths is None else [os.fspath(path) for path in _several(paths)]
        return verdict.judge_checkout(self._repository(), loop, lease, listed, staged)

    @contextlib.contextmanager
    def run(
        self,
        loop: str,
        *,
        targets: Iterable[str] = (),
        paths: Iterable[str] = (),
        pick: Iterable[str] = (),
        tokens: Count | None = None,
        ttl: Duration | None = None,
        manual: bool = False,
    ) -> Iterator[GatedRun]:
        """Call `check` on entry and `finish` on exit, as `failed` after an exception.

        The block runs whatever the decision is, so test the value first: `if run: ...`.
        Without a `ttl`, the lease is renewed while the block lasts, up to the loop's `timeout`.
        """
        request = self._request(loop, targets, paths, pick, tokens, ttl, manual)
        repo = self._repository()
        answer = admission.ask(repo, request.but(will_finish=True))
        run = GatedRun(self, answer.decision)
        if not answer.lease:
            yield run
            return
        try:
            with attending(repo, answer.lease, renews=ttl is None):
                hook_files.restore(repo.fresh())
                with environment.having(_variables(answer.decision)):
                    yield run
        except BaseException as error:
            is_clean_exit = isinstance(error, SystemExit) and not error.code
            if not is_clean_exit:
                run.outcome = Outcome.FAILED
                run.error = _described(error)
            with contextlib.suppress(LeaseLost):  # the block's own exception says more
                run._finish()
            raise
        run._finish()

    def _repository(self) -> Repository:
        """Open the repository, for all but the reports."""
        if ON_WINDOWS:
            raise NeedsWsl("The gate")
        return Repository(self._site, self._clock)


class GatedRun:
    """A run, which is true if the gate granted it. Set its attributes to say how it went."""

    def __init__(self, gate: Gate, decision: Decision) -> None:
        self._gate = gate
        self.decision = decision
        self.outcome: str | None = None
        self.tokens: Count | None = None
        self.cost_usd: float | None = None
        self.error: str | None = None
        self.items_found = 0
        self.actions_taken = 0
        self.escalations = 0

    def __bool__(self) -> bool:
        return bool(self.decision)

    def renew(self, ttl: Duration | None = None) -> None:
        self._gate.renew(self.decision.loop, self.decision.lease or 0, ttl=ttl)

    def lock(self, *, targets: Iterable[str] = (), paths: Iterable[str] = ()) -> Locked | NotLocked:
        lease = self.decision.lease or 0
        return self._gate.lock(self.decision.loop, targets=targets, paths=paths, lease=lease)

    def guard(self, *, paths: Iterable[str] | None = None, staged: bool = False) -> Judgement:
        lease = self.decision.lease or 0
        return self._gate.guard(self.decision.loop, paths=paths, staged=staged, lease=lease)

    def _finish(self) -> None:
        self._gate.finish(
            self.decision.loop,
            self.decision.lease or 0,
            outcome=self.outcome,
            tokens=self.tokens,
            cost_usd=self.cost_usd,
            error=self.error,
            items_found=self.items_found,
            actions_taken=self.actions_taken,
            escalations=self.escalations,
        )


def _several(names: Iterable[str]) -> Iterable[str]:
    """Take one name or several. A lone string is one name, although it can be iterated."""
    if isinstance(names, str):
        return [names]
    return names


def _count(tokens: Count | None) -> int | None:
    if isinstance(tokens, str):
        number = quantities.whole_count(tokens)
        if number is None:
            raise LoopstateError(f"{tokens!r} is not a number such as 3, 50000 or 50k")
        return number
    if tokens is not None and tokens < 0:
        raise LoopstateError(f"tokens cannot be negative, and {tokens} is")
    return tokens


def _seconds(duration: Duration | None) -> float | None:
    if duration is None:
        return None
    seconds = None
    if isinstance(duration, timedelta):
        seconds = duration.total_seconds()
    elif isinstance(duration, str):
        seconds = quantities.duration(duration)
    if not seconds or seconds < 0:
        raise LoopstateError(f"{duration!r} is not a positive duration such as '90s' or '2h'")
    return seconds


def _dollars(usd: float | None) -> float | None:
    if usd is not None and not 0 <= usd < MAX_USD:
        raise LoopstateError(f"{usd!r} is not an amount of dollars")
    return usd


def _variables(decision: Decision) -> dict[str, str]:
    """Return what `run` gives its command, so that the git hooks know whose commit they judge."""
    return {
        "LOOPSTATE_LOOP": decision.loop,
        "LOOPSTATE_LEASE": str(decision.lease),
        "LOOPSTATE_MODE": str(decision.mode),
        "LOOPSTATE_TARGET": decision.target or "",
    }


def _described(error: BaseException) -> str:
    """Describe an error for the log.

    These errors quote a command, whose arguments may be secrets.
    """
    name = type(error).__name__
    if isinstance(error, subprocess.CalledProcessError):
        return f"{name}: a command exited with {error.returncode}"
    if isinstance(error, subprocess.TimeoutExpired):
        return f"{name}: a command ran for over {error.timeout:g} s"
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    return f"{name}: {error}"
