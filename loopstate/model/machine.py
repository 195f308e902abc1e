"""What the listed repositories of one machine have in common."""

from __future__ import annotations

from datetime import UTC, tzinfo

from loopstate.model.caps import Cap, Period
from loopstate.model.ledger import Hold
from loopstate.model.places import Problem
from loopstate.model.record import Record


class MachineSettings(Record):
    """What machine.yaml says. While it is damaged, these are the last values that it gave."""

    repositories: list[str] = []
    timezone: str = "UTC"
    caps: list[Cap] = []
    max_running: int | None = None
    headroom: int | None = None  # percent
    notify: str | list[str] | None = None
    damage: Problem | None = None

    @property
    def summed_caps(self) -> list[Cap]:
        """The caps that runs add up to, which is all but those on one run."""
        return [cap for cap in self.caps if cap.period != Period.RUN]

    @property
    def complaint(self) -> str | None:
        return f"{self.damage.place}: {self.damage.message}" if self.damage else None


class MachinePause(Record):
    reason: str = ""
    until: float | None = None


class Machine(Record):
    """The machine, as one repository sees it. For one that is not listed, it is empty."""

    settings: MachineSettings
    listed_as: str = ""
    tz: tzinfo = UTC
    pause: MachinePause | None = None
    is_locked: bool = False  # by us, so that no other repository is granted a run meanwhile


class Quota(Record):
    """A reading of one window of an agent's subscription."""

    agent: str
    window: str
    used: float  # percent
    resets_at: float
    seen_at: float
    is_overage: bool = False  # what goes beyond the window is being paid for


class Share(Record):
    """What one repository, or several together, take of what the machine has."""

    logged: dict[str, float] = {}  # by `Cap.key_at`
    reserved: dict[str, float] = {}  # by unit
    running: list[str] = []  # the ids of the leases whose commands loopstate runs here
    holds: list[Hold] = []  # after an agent's usage limit
    quotas: list[Quota] = []

    def add(self, other: Share) -> None:
        for ours, theirs in ((self.logged, other.logged), (self.reserved, other.reserved)):
            for key, figure in theirs.items():
                ours[key] = ours.get(key, 0) + figure
        self.running += other.running
        self.holds += other.holds
        self.quotas += other.quotas


def newest(quotas: list[Quota]) -> list[Quota]:
    """Keep the latest reading of each window."""
    in_order = sorted(quotas, key=lambda quota: quota.seen_at)
    return list({(quota.agent, quota.window): quota for quota in in_order}.values())
