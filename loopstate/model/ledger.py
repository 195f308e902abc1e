"""The ledger's central record. Class and field names here are stored format."""

from __future__ import annotations

from loopstate.model.claims import LEASE, Claim
from loopstate.model.record import Record
from loopstate.model.runs import Result

FORMAT = 1
ACT = "act"


class Lease(Claim):
    """A run's right to go on, or (with the kind LOCK) a lock that belongs to no run."""

    number: int = 0
    id: str = ""  # of the run's log line
    owner: str = ""  # as the caller of `lock` spelled it
    mode: str = ACT
    reserved: int = 0
    slot: float | None = None
    ttl: float = 0
    brief: bool = False  # no claim and no renewal yet, so the agent's own log entry ends it
    seen: list[str] = []  # the agent's log entries that predate the run
    dropped: list[str] = []  # targets that it held earlier; they cool down too
    claims_changed: bool = False
    driver: str = ""  # "run" or "hook", when loopstate itself will finish the run
    result: Result | None = None  # what a supervised command told `finish`

    @property
    def started(self) -> float:
        return self.since or 0

    def as_json(self) -> dict[str, object]:
        return {**super().as_json(), "lease": self.number}


class Wait(Claim):
    token: str = ""  # of a `lock --wait` process, whose death ends the wait


class Tick(Record):
    """The scheduler's memory of one loop."""

    first_seen: float
    slot: float | None = None
    logged: list[str] = []  # reasons already logged for that slot
    retry_at: float | None = None
    active_hours: str = ""  # as they were then; after an edit, the retry time no longer holds


class Ledger(Record):
    counter: int = 0
    leases: list[Lease] = []
    waits: list[Wait] = []
    paused: list[str] = []  # shared stores only; elsewhere STATE.md is the one source
    resumed: dict[str, float] = {}
    excused: list[str] = []  # breaker evidence in files that `resume` has dismissed
    told: dict[str, float] = {}  # Human Inbox items already written
    ticks: dict[str, Tick] = {}
    # Tokens and runs by loop, of the runs of one day that are no longer kept one by one.
    totals: dict[str, list[int]] = {}
    totals_day: float = 0

    @property
    def runs(self) -> list[Lease]:
        return [lease for lease in self.leases if lease.kind == LEASE]

    def run_of(self, loop: str, number: int | None = None) -> Lease | None:
        mine = (lease for lease in self.leases if lease.holder == loop and lease.kind == LEASE)
        return next((lease for lease in mine if number in (None, lease.number)), None)

    def release(self, lease: Lease) -> None:
        self.leases = [other for other in self.leases if other is not lease]

    def leave_line(self, holder: str) -> None:
        self.waits = [wait for wait in self.waits if wait.holder != holder]
