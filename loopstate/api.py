"""The Python API: the same gate as the command line."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from loopstate.decide.situation import Request
from loopstate.gate import admission, holding
from loopstate.gate.admission import Decision
from loopstate.model.errors import LeaseLost, LoopstateError
from loopstate.model.terms import Outcome
from loopstate.read.site import find_site
from loopstate.read.values import targets as spellings
from loopstate.repository.files import Repository
from loopstate.system.clock import Clock

__all__ = ["Decision", "Gate", "GatedRun", "LeaseLost", "LoopstateError"]


class Gate:
    """A repository's gate. Each call reads the files afresh. Errors raise LoopstateError."""

    def __init__(
        self, root: str | os.PathLike[str] | None = None, *, now: datetime | None = None
    ) -> None:
        if root is not None:
            root = os.fspath(root)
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
        tokens: int | None = None,
        ttl: timedelta | None = None,
        manual: bool = False,
        dry_run: bool = False,
    ) -> Decision:
        """Decide, and take a lease or log the refusal."""
        claim = spellings.asked(loop, _several(targets), _several(paths), self._site.here)
        request = Request(claim, _count(tokens), _seconds(ttl), manual)
        return admission.check(self._repository(), request, dry_run)

    def renew(self, loop: str, lease: int, *, ttl: timedelta | None = None) -> None:
        """Extend a lease, or raise LeaseLost."""
        holding.renew(self._repository(), loop, lease, _seconds(ttl))

    def finish(
        self,
        loop: str,
        lease: int,
        *,
        outcome: str | None = None,
        tokens: int | None = None,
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
        holding.finish(self._repository(), loop, lease, result)

    @contextlib.contextmanager
    def run(
        self,
        loop: str,
        *,
        targets: Iterable[str] = (),
        paths: Iterable[str] = (),
        tokens: int | None = None,
        ttl: timedelta | None = None,
        manual: bool = False,
    ) -> Iterator[GatedRun]:
        """`check` on entry and `finish` on exit, as `failed` after an exception.

        The block runs whatever the decision is, so test the value first: `if run: ...`.
        """
        decision = self.check(
            loop, targets=targets, paths=paths, tokens=tokens, ttl=ttl, manual=manual
        )
        run = GatedRun(self, decision)
        try:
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
        return Repository(self._site, self._clock)


class GatedRun:
    """True if the gate granted it. Set its attributes to say how the run went."""

    def __init__(self, gate: Gate, decision: Decision) -> None:
        self._gate = gate
        self.decision = decision
        self.outcome: str | None = None
        self.tokens: int | None = None
        self.error: str | None = None
        self.items_found = 0
        self.actions_taken = 0
        self.escalations = 0

    def __bool__(self) -> bool:
        return bool(self.decision)

    def renew(self, ttl: timedelta | None = None) -> None:
        self._gate.renew(self.decision.loop, self.decision.lease or 0, ttl=ttl)

    def _finish(self) -> None:
        if self.decision.lease is not None:
            self._gate.finish(
                self.decision.loop,
                self.decision.lease,
                outcome=self.outcome,
                tokens=self.tokens,
                error=self.error,
                items_found=self.items_found,
                actions_taken=self.actions_taken,
                escalations=self.escalations,
            )


def _several(names: Iterable[str]) -> Iterable[str]:
    """A lone string is one name, although it can be iterated."""
    if isinstance(names, str):
        return [names]
    return names


def _count(tokens: int | None) -> int | None:
    if tokens is not None and tokens < 0:
        raise LoopstateError(f"tokens cannot be negative, and {tokens} is")
    return tokens


def _seconds(ttl: timedelta | None) -> float | None:
    if ttl is None:
        return None
    if ttl <= timedelta():
        raise LoopstateError(f"ttl must be positive, and {ttl} is not")
    return ttl.total_seconds()


def _described(error: BaseException) -> str:
    """For the log. These errors quote a command, whose arguments may be secrets."""
    name = type(error).__name__
    if isinstance(error, subprocess.CalledProcessError):
        return f"{name}: a command exited with {error.returncode}"
    if isinstance(error, subprocess.TimeoutExpired):
        return f"{name}: a command ran for over {error.timeout:g} s"
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    return f"{name}: {error}"
