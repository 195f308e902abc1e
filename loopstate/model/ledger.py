"""The ledger's central record: who holds what, who waits, and what the scheduler remembers."""

from __future__ import annotations

from loopstate.model.claims import Claim
from loopstate.model.failures import Cause
from loopstate.model.proposals import Proposal
from loopstate.model.record import Record
from loopstate.model.runs import Result
from loopstate.model.spend import ByLoop
from loopstate.model.terms import ClaimKind, Driver, Mode

_ANY_BYTES = "surrogateescape"


class Mark(Record):
    """What a loop remembers of one of its pre-flight's candidates."""

    turn: int = 0  # the number of the last lease that was granted for it
    # As they were when the last run that did not fail began:
    fingerprint: str = ""
    commits: list[str] = []  # main's tips
    # About that run:
    only_reported: bool = False
    was_echo: bool = False  # it was woken by nothing but the commits of the run before
    own_commits: list[str] = []
    lapsed_at: str = ""  # the fingerprint at which a later run gave no result


class Handover(Record):
    """What a run that went well leaves for the loops that come after its own."""

    loop: str
    lease: int
    outcome: str
    summary: str = ""
    artifacts: dict[str, str] = {}  # each one's version, by its name


class Lease(Claim):
    """A run's right to go on, or (with the kind LOCK) a lock that belongs to no run."""

    number: int = 0
    id: str = ""  # of the run's log line
    owner: str = ""  # as the caller of `lock` spelled it
    mode: Mode = Mode.ACT
    reserved: int = 0  # tokens
    spent_usd: float = 0  # so far, as last seen under a cap in dollars
    slot: float | None = None
    ttl: float = 0
    # With no claim and no renewal yet, the next slot or the agent's own log entry ends it.
    ends_with_slot: bool = False
    earlier_entry_ids: list[str] = []  # of the agent's log entries that predate the run
    dropped_targets: list[str] = []  # it held them earlier, so they cool down too
    claims_changed: bool = False
    driver: Driver = Driver.CALLER
    result: Result | None = None  # what a supervised command told `finish`
    cancelled: bool = False  # but its claims hold until its processes are gone
    checkout: str = ""  # the one that it works in, if it acts and has no worktree of its own
    target: str = ""  # what it was woken for
    serves: dict[str, Mark] = {}  # by candidate: what is marked, unless it fails
    agent: str = ""
    is_try: bool = False
    handed: list[Handover] = []  # by the loops that it comes after
    pins: dict[str, str] = {}  # by artifact: the version that this run sees
    made: list[str] = []  # the artifacts that it has put

    @property
    def started(self) -> float:
        return self.since or 0


class Wait(Claim):
    """A place in line for what someone else holds."""

    token: str = ""  # of a `lock --wait` process, whose death ends the wait


class SchedulerMemory(Record):
    """The scheduler's memory of one loop."""

    first_seen: float
    slot: float | None = None
    logged_reasons: list[str] = []  # of that slot's refusals
    retry_at: float | None = None
    retry_policy: str = ""  # what that time rested on; after an edit, it no longer holds
    refused_at: float = 0
    wake_at: float | None = None  # when that refusal ends by itself, if it does not sooner
    cadence: str = ""  # as last seen
    edited_at: float = 0  # when the scheduler saw the cadence change


class Idle(Record):
    """When a loop's pre-flight last found no work."""

    at: float
    slot: float | None = None


class Hold(Record):
    """A wait for the provider, of all loops of an agent or, with no agent, of one loop."""

    cause: Cause
    loop: str  # whose run found out
    since: float
    until: float
    agent: str = ""
    tries: int = 1

    @property
    def scope(self) -> str:
        return f"agent {self.agent}" if self.agent else f"loop {self.loop}"


class HeldPause(Record):
    id: str
    loop: str  # or EVERY_LOOP
    made_at: float = 0  # by the real clock, like the commits that it is compared with
    typed: bool = False  # it was found in a file, and not made by `pause`
    path: str = ""  # of the file that has its line
    main_commit: str = ""  # main's tip at the time
    until: float | None = None  # when it ends by itself
    news: str = ""  # what a person is told when the ledger takes it, if a loop made it


class Stall(Record):
    """A row of refusals with no run between them."""

    since: float
    blocked_by: list[str] = []
    # Once it has lasted long enough to tell a person:
    cause: str = ""
    message: str = ""


class CarriedNotes(Record):
    """The newest text of a state file, on its way between runs and the person's copy."""

    text: str
    base: str  # main's version of the file, which that text builds on
    base_at: float  # the time of main's commit

    @classmethod
    def of(cls, data: bytes, base: bytes, base_at: float) -> CarriedNotes:
        return cls(data.decode(errors=_ANY_BYTES), base.decode(errors=_ANY_BYTES), base_at)

    @property
    def data(self) -> bytes:
        return self.text.encode(errors=_ANY_BYTES)

    @property
    def base_data(self) -> bytes:
        return self.base.encode(errors=_ANY_BYTES)


class Ledger(Record):
    id: str = ""  # tells this ledger from one that was started in its place
    last_number: int = 0  # of a lease
    leases: list[Lease] = []
    waits: list[Wait] = []
    pauses: list[HeldPause] = []
    lifted_pauses: list[str] = []  # ids, so that a line that comes back starts no new pause
    resumed_at: dict[str, float] = {}
    dismissed_evidence: list[str] = []  # keys of trips in files that `resume` has closed
    heard: dict[str, float] = {}  # by loop: when it last asked or ran
    excused_until: dict[str, float] = {}  # by loop or EVERY_LOOP: it was told to wait, or paused
    forfeit_at: dict[str, float] = {}  # by loop: from then on, its earlier slots get no run
    stalls: dict[str, Stall] = {}  # by loop
    scheduled: dict[str, SchedulerMemory] = {}
    idle: dict[str, Idle] = {}  # by loop
    holds: list[Hold] = []
    proposals: list[Proposal] = []  # the open ones, and those that are not yet put away
    totals: dict[str, ByLoop] = {}  # by day, of the runs that are no longer kept one by one
    line_count: int = 0  # of all the log lines that it has been given

    @property
    def runs(self) -> list[Lease]:
        return [lease for lease in self.leases if lease.kind == ClaimKind.LEASE]

    @property
    def locks(self) -> list[Lease]:
        return [lease for lease in self.leases if lease.kind == ClaimKind.LOCK]

    def open_proposals(self, loop: str) -> list[Proposal]:
        return [each for each in self.proposals if each.loop == loop and each.is_open]

    def pause_of(self, scope: str) -> HeldPause | None:
        for pause in self.pauses:
            if pause.loop == scope:
                return pause
        return None

    def run_of(self, loop: str, number: int | None = None) -> Lease | None:
        """Find the loop's run: any, or the one with this number."""
        for lease in self.leases:
            is_its_run = lease.holder == loop and lease.kind == ClaimKind.LEASE
            if is_its_run and number in (None, lease.number):
                return lease
        return None
