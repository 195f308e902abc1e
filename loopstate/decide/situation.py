"""Everything that a decision looks at, at one instant."""

from __future__ import annotations

from collections.abc import Callable
from datetime import tzinfo
from functools import cached_property

from loopstate.model import clock
from loopstate.model.caps import Cap
from loopstate.model.claims import Claim, Links, named_together
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.ledger import Ledger, Mark, Wait
from loopstate.model.machine import Machine, MachineSettings, Quota, Share
from loopstate.model.notes import Project
from loopstate.model.proposals import Proposal
from loopstate.model.reasons import traits
from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.model.terms import Driver, Reason, Verdict


class Request(Record):
    claim: Claim
    tokens: int | None = None
    ttl: float | None = None
    manual: bool = False
    is_try: bool = False  # which is manual too
    punctual: bool = False  # the scheduler's own call, which never serves a slot early
    driver: Driver = Driver.CALLER
    checkout: str = ""  # where loopstate is to run the command, unless in a worktree of its own
    is_scheduled: bool = False  # nobody is there to choose the moment
    backstop: float = 0  # if events start the caller: the longest that it stays away
    picks: list[str] = []  # candidates that the caller offers
    agent: str = ""  # that is to do the run, if the caller knows better than the loop's settings
    will_finish: bool = False  # the caller is sure to call `finish`, if it lives
    # Once a candidate is chosen:
    target: str = ""
    serves: dict[str, Mark] = {}

    @property
    def continues_a_turn(self) -> bool:
        """Whether it asks for more of a turn whose run has been logged.

        Only for that does a hook pass over the cadence.
        """
        return self.manual and self.driver == Driver.HOOK


class Trip(Record):
    """An open breaker. Its key changes only when the evidence does."""

    loop: str
    key: str
    message: str
    target: str | None = None
    trial_at: float | None = None  # from when it allows one run, if it ever does by itself
    lease: int | None = None  # of the run that failed last, if its output was kept
    shared_cause: str = ""  # which other loops' breakers may have too
    is_from_a_file: bool = False


class Refusal(Record):
    verdict: Verdict
    reason: Reason
    message: str  # what is in the way; further lines say where and what to do
    retry_at: float | None = None
    blocked_by: list[str] = []
    own_pause: bool = False
    trip: Trip | None = None  # the open breaker, of which a person must be told
    slot: float | None = None  # that it serves, which only `no-work` does
    forfeit_at: float | None = None  # from when its slot gets no late run

    @property
    def headline(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def is_about_a_claim(self) -> bool:
        """Whether someone holds or awaits what was asked for, so that standing in line may help."""
        return traits(self.reason).is_about_a_claim


class Choice(Record):
    """What a loop comes to ask for, and the answer."""

    request: Request
    refusal: Refusal | None
    passed_over: list[Choice] = []  # the candidates with work that were refused


class LogEntry(Record):
    """A run or a refusal on its way to the log."""

    run: Run
    extra: dict[str, object] = {}  # further fields for its line
    commits: list[str] = []  # that the run made
    summary: str = ""
    proposal: Proposal | None = None


def _no_quotas(agent: str) -> list[Quota]:
    return []


class Situation:
    def __init__(self, project: Project, ledger: Ledger, history: History, now: float) -> None:
        self.project = project
        self.policy = project.policy
        self.ledger = ledger
        self.history = history
        self.now = now
        self.skew = 0.0  # how long past its expiry a lease still keeps others out
        self.pause_lines = project.pauses  # those in force
        self.npm_claims: list[Claim] = []  # loop-worktree's locks and waits
        self.past_runs: list[Run] = []  # the ledger's own memory of runs
        self.new_entries: list[LogEntry] = []
        self.own_repositories: Callable[[], list[str]] = list  # asked only if a target names one
        self.machine = Machine(MachineSettings())
        # These are asked only if a decision depends on them:
        self.read_elsewhere: Callable[[], Share] = Share
        self.read_quotas: Callable[[str], list[Quota]] = _no_quotas

    @cached_property
    def elsewhere(self) -> Share:
        """What the other listed repositories take. Its `logged` has this one's ended runs too."""
        return self.read_elsewhere()

    def require_sound_machine(self) -> None:
        if self.machine.settings.complaint:
            raise LoopstateError(self.machine.settings.complaint)

    def zone_of(self, cap: Cap) -> tzinfo:
        return self.machine.tz if cap.is_the_machines else self.tz

    @cached_property
    def tz(self) -> tzinfo:
        return self.policy.tz

    @property
    def claims(self) -> list[Claim]:
        """All that is held now."""
        held: list[Claim] = []
        held += [lease for lease in self.ledger.leases if lease.live(self.now - self.skew)]
        held += self.project.written
        for claim in self.npm_claims:
            if not isinstance(claim, Wait) and claim.live(self.now):
                held.append(claim)
        return [claim for claim in held if claim.targets or claim.paths]

    @property
    def waits(self) -> list[Wait]:
        npm_waits = [claim for claim in self.npm_claims if isinstance(claim, Wait)]
        return [wait for wait in self.ledger.waits + npm_waits if wait.live(self.now)]

    @cached_property
    def links(self) -> Links:
        found = list(self.project.live_links)
        for notes in self.project.notes:
            found += notes.links
        for claim in self.claims:
            found += named_together(claim.targets)
        for runs in self.history.recent.values():
            for run in runs:
                found += named_together(run.targets)
        main = self.policy.main_names
        kept = [link for link in found if link.branch.casefold() not in main]
        return Links(kept, self._known_targets(), self.own_repositories)

    def _known_targets(self) -> list[str]:
        targets = list(self.history.attempts)
        for claim in self.claims:
            targets += claim.targets
        for notes in self.project.notes:
            for attempts in notes.attempts:
                targets += attempts.targets
        return targets

    @property
    def ledger_runs(self) -> list[Run]:
        """The ended runs that the ledger knows, or is about to."""
        return self.past_runs + [entry.run for entry in self.new_entries if entry.run.started]

    def ledger_runs_of(self, loop: str) -> list[Run]:
        new = [entry.run for entry in self.new_entries if entry.run.started]
        return self._past_runs_by_loop.get(loop, []) + [run for run in new if run.loop == loop]

    @cached_property
    def _past_runs_by_loop(self) -> dict[str, list[Run]]:
        by_loop: dict[str, list[Run]] = {}
        for run in self.past_runs:
            by_loop.setdefault(run.loop, []).append(run)
        return by_loop

    @cached_property
    def shared_caps(self) -> list[Cap]:
        """The policy's shared caps, one of which may be a sum over all loops."""
        return self.policy.shared_caps

    def ended_run(self, loop: str, number: int) -> Run | None:
        for run in reversed(self.history.recent.get(loop, []) + self.ledger_runs):
            if run.loop == loop and run.lease == number:
                return run
        return None

    def when(self, at: float) -> str:
        return clock.moment(at, self.now, self.tz)
