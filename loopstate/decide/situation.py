"""Everything that a decision looks at, at one instant."""

from __future__ import annotations

from datetime import tzinfo
from functools import cached_property

from loopstate.model import clock
from loopstate.model.claims import Claim, Links, named_together
from loopstate.model.history import History
from loopstate.model.ledger import Ledger, Wait
from loopstate.model.notes import Project
from loopstate.model.record import Record
from loopstate.model.runs import Run

RUN, SKIP, DEFER = "run", "skip", "defer"


class Request(Record):
    claim: Claim
    tokens: int | None = None
    ttl: float | None = None
    manual: bool = False
    punctual: bool = False  # the scheduler's own call, which never serves a slot early
    driver: str = ""


class Trip(Record):
    """An open breaker. Its key changes only when the evidence does."""

    loop: str
    key: str
    message: str
    target: str | None = None


class Refusal(Record):
    decision: str
    reason: str
    message: str  # what is in the way; further lines say where and what to do
    retry_at: float | None = None
    blocked_by: list[str] = []
    own_pause: bool = False
    trip: Trip | None = None  # the open breaker, of which a person must be told

    @property
    def headline(self) -> str:
        return self.message.partition("\n")[0]


class Situation:
    def __init__(self, project: Project, ledger: Ledger, history: History, now: float) -> None:
        self.project, self.policy = project, project.policy
        self.ledger, self.history, self.now = ledger, history, now
        self.skew = 0.0  # how long past its expiry a lease still keeps others out
        self.peer: list[Claim] = []  # loop-worktree's locks and waits
        self.past_runs: list[Run] = []  # the ledger's own memory of runs
        self.ended: list[tuple[Run, dict[str, object]]] = []  # runs to log, with further fields

    @cached_property
    def tz(self) -> tzinfo:
        return self.policy.tz

    @property
    def claims(self) -> list[Claim]:
        leases = [lease for lease in self.ledger.leases if lease.live(self.now - self.skew)]
        locks = [lock for lock in self.peer if not isinstance(lock, Wait) and lock.live(self.now)]
        return [c for c in (*leases, *self.project.written, *locks) if c.targets or c.paths]

    @property
    def waits(self) -> list[Wait]:
        waits = [*self.ledger.waits, *(wait for wait in self.peer if isinstance(wait, Wait))]
        return [wait for wait in waits if wait.live(self.now)]

    @cached_property
    def links(self) -> Links:
        pairs = [pair for notes in self.project.notes for pair in notes.links]
        past = [run.targets for runs in self.history.recent.values() for run in runs]
        for targets in (*(claim.targets for claim in self.claims), *past):
            pairs += named_together(targets)
        main = self.policy.main_names
        return Links(p for p in self.project.live_links + pairs if p[1].casefold() not in main)

    @property
    def ledger_runs(self) -> list[Run]:
        return [*self.past_runs, *(run for run, _ in self.ended if run.started)]

    def forget_links(self) -> None:
        """A new claim may name a pull request and its branch together."""
        vars(self).pop("links", None)

    def ended_run(self, loop: str, number: int) -> Run | None:
        runs = [*self.history.recent.get(loop, ()), *self.ledger_runs]
        return next((r for r in reversed(runs) if r.loop == loop and r.lease == number), None)

    def when(self, at: float) -> str:
        return clock.moment(at, self.now, self.tz)
