"""The ledger's central record: who holds what, who waits, and what the scheduler remembers."""

from __future__ import annotations

from loopstate.model.claims import Claim
from loopstate.model.history import Spend
from loopstate.model.record import Record
from loopstate.model.runs import Result
from loopstate.model.terms import ClaimKind, Driver, Mode


class Lease(Claim):
    """A run's right to go on, or (with the kind LOCK) a lock that belongs to no run."""

    number: int = 0
    id: str = ""  # of the run's log line
    owner: str = ""  # as the caller of `lock` spelled it
    mode: Mode = Mode.ACT
    reserved: int = 0
    slot: float | None = None
    ttl: float = 0
    # With no claim and no renewal yet, the next slot or the agent's own log entry ends it.
    ends_with_slot: bool = False
    earlier_entry_ids: list[str] = []  # of the agent's log entries that predate the run
    dropped_targets: list[str] = []  # it held them earlier, so they cool down too
    claims_changed: bool = False
    driver: Driver = Driver.CALLER
    result: Result | None = None  # what a supervised command told `finish`

    @property
    def started(self) -> float:
        return self.since or 0


class Wait(Claim):
    """A place in line for what someone else holds."""

    token: str = ""  # of a `lock --wait` process, whose death ends the wait


class Tick(Record):
    """The scheduler's memory of one loop."""

    first_seen: float
    slot: float | None = None
    logged_reasons: list[str] = []  # of that slot's refusals
    retry_at: float | None = None
    active_hours: str = ""  # as they were then; after an edit, the retry time no longer holds


class Ledger(Record):
    id: str = ""  # tells this ledger from one that was started in its place
    last_number: int = 0  # of a lease
    leases: list[Lease] = []
    waits: list[Wait] = []
    paused: list[str] = []  # shared stores only; elsewhere STATE.md is the one source
    resumed_at: dict[str, float] = {}
    dismissed_evidence: list[str] = []  # keys of trips in files that `resume` has closed
    inbox_tags: dict[str, float] = {}  # of the Human Inbox items already written, and when
    ticks: dict[str, Tick] = {}
    totals: dict[str, Spend] = {}  # by loop, of one day's runs that are not kept one by one
    totals_day: float = 0

    @property
    def runs(self) -> list[Lease]:
        return [lease for lease in self.leases if lease.kind == ClaimKind.LEASE]

    @property
    def locks(self) -> list[Lease]:
        return [lease for lease in self.leases if lease.kind == ClaimKind.LOCK]

    def run_of(self, loop: str, number: int | None = None) -> Lease | None:
        """The loop's run: any, or the one with this number."""
        for lease in self.leases:
            is_its_run = lease.holder == loop and lease.kind == ClaimKind.LEASE
            if is_its_run and number in (None, lease.number):
                return lease
        return None
