"""Who is asking: a loop under its lease, or a person."""

from __future__ import annotations

from loopstate.decide import leases, pauses
from loopstate.decide.situation import Situation
from loopstate.model.errors import LeaseLost, Refused
from loopstate.model.record import Record


class Caller(Record):
    loop: str | None = None
    lease: int | None = None

    @property
    def name(self) -> str:
        return self.loop or "a person"

    def require_standing(self, situation: Situation) -> None:
        """Refuse a loop that holds no live lease, or is paused. A person passes without a check."""
        if self.loop is None:
            return
        if not leases.callers_run(situation, self.loop, self.lease):
            raise LeaseLost(
                f"{self.loop} must show its lease: give --lease, or set LOOPSTATE_LEASE"
            )
        pause = pauses.refusal(situation, situation.policy.loop(self.loop))
        if pause:
            raise Refused(f"{self.loop}: {pause.message}")

    def require_person(self, action: str) -> None:
        if self.loop is not None:
            raise Refused(f"only a person may {action}, and this is {self.loop}")
