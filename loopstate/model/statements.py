"""What single lines of the loop files say, before they are merged into a policy or notes."""

from __future__ import annotations

from enum import IntEnum

from loopstate.model.cadence import Cadence, Window
from loopstate.model.places import Place
from loopstate.model.record import Record
from loopstate.model.terms import Level
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

UNENFORCED = "unenforced"  # the key of a rule that is left to the agent


class Rank(IntEnum):
    """The weight of a statement.

    Of several statements about one setting, only those of the highest rank count.
    """

    HINT = 0  # said in passing, or a default
    DOUBTED = 1  # the safe reading of a line that is unclear
    STATED = 2
    EXACT = 3  # in front matter


class Statement(Record):
    """One thing that one line says, about a loop or (with no `loop`) about the repository."""

    key: str
    value: Any
    place: Place
    loop: str | None = None
    rank: Rank = Rank.STATED
    level: Level | None = None  # it holds only for a loop at this level
    doubt: str = ""  # what is unclear about it
    in_force: bool = False

    @property
    def exact(self) -> bool:
        return self.rank == Rank.EXACT


class Schedule(Record):
    """A cadence as it is written, with the hours that are attached to it."""

    text: str
    cadence: Cadence | None = None  # None if a person or an event starts the loop
    window: Window | None = None
    window_name: str | None = None
    keeps_usual_hours: bool = False  # the name is one for the repository's active hours

    @property
    def period(self) -> int:
        return self.cadence.every if self.cadence else 0
