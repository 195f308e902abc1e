"""What runs have spent, in each unit that a cap can have."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.model.clock import DAY, day_start
from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.model.terms import TokenSource
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

ALL = "*"  # stands for all loops together, where spend is kept by loop
SELF_LOGGED = ":"  # in totals, before a loop's name: the part that its agent has logged too


class Spend(Record):
    tokens: int = 0
    runs: int = 0
    usd: float = 0
    priced: int = 0  # of the tokens, those that came with that price
    guessed: int = 0  # and those that are our own estimates

    @classmethod
    def of(cls, run: Run) -> Spend:
        tokens = run.tokens or 0
        spend = Spend(tokens, runs=0 if run.is_try else 1)
        if run.cost is not None:
            spend.usd, spend.priced = run.cost, tokens
        if run.token_source == TokenSource.ESTIMATE:
            spend.guessed = tokens
        return spend

    @property
    def row(self) -> list[Any]:
        """The fields as a list, which is quick to store by the thousand."""
        return [self.tokens, self.runs, self.usd, self.priced, self.guessed]

    def add(self, other: Spend, sign: int = 1) -> None:
        self.tokens += sign * other.tokens
        self.runs += sign * other.runs
        self.usd = round(self.usd + sign * other.usd, 9)
        self.priced += sign * other.priced
        self.guessed += sign * other.guessed

    def beyond(self, other: Spend) -> Spend:
        """Give what this has more than the other, field by field."""
        return Spend(*[max(0, own - less) for own, less in zip(self.row, other.row, strict=True)])


ByLoop = dict[str, Spend]


def day_key(start: float) -> str:
    """Name a day in a JSON object, whose keys must be text."""
    return str(int(start))


def charge(by_loop: ByLoop, loop: str, spend: Spend, sign: int = 1) -> None:
    if loop not in by_loop:
        by_loop[loop] = Spend()
    by_loop[loop].add(spend, sign)


def loops_in(totals: ByLoop) -> list[str]:
    """List the loops of one day's totals."""
    return [name for name in totals if not name.startswith(SELF_LOGGED)]


def with_runs(totals: dict[str, ByLoop], runs: list[Run], tz: tzinfo) -> dict[str, ByLoop]:
    """Add gated runs to a copy of each day's totals.

    A day that was added up in another time zone goes to the day that it overlaps most.
    """
    days: dict[str, ByLoop] = {}
    for key, by_loop in totals.items():
        day = days.setdefault(day_key(day_start(float(key) + DAY / 2, tz)), {})
        for loop, spend in by_loop.items():
            charge(day, loop, spend)
    for run in runs:
        if run.is_charged:
            day = days.setdefault(day_key(day_start(run.at, tz)), {})
            charge(day, run.loop, Spend.of(run))
            if run.agent_entry_id:
                charge(day, SELF_LOGGED + run.loop, Spend.of(run))
    return days
