"""Who is asking: a loop under its lease, or a person."""

from __future__ import annotations

from dataclasses import dataclass

from loopstate.decide import table
from loopstate.gate.admission import callers_run
from loopstate.model.errors import LeaseLost, Refused
from loopstate.repository.transaction import Transaction


@dataclass
class Caller:
    loop: str | None = None
    lease: int | None = None

    @property
    def name(self) -> str:
        return self.loop or "a person"

    def require_standing(self, t: Transaction) -> None:
        """A loop must hold a live lease, and not be paused. A person needs neither."""
        if self.loop is None:
            return
        if not callers_run(t, self.loop, self.lease):
            raise LeaseLost(
                f"{self.loop} must show its lease: give --lease, or set LOOPSTATE_LEASE"
            )
        if pause := table.paused(t, t.policy.loop(self.loop)):
            raise Refused(f"{self.loop}: {pause.message}")

    def require_person(self, action: str) -> None:
        if self.loop is not None:
            raise Refused(f"only a person may {action}, and this is {self.loop}")
