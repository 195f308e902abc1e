"""What the state files say, and the whole set of loop files."""

from __future__ import annotations

from loopstate.model.claims import Claim
from loopstate.model.denylist import DenyRule
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.places import Edit, Place, Problem
from loopstate.model.policy import Policy
from loopstate.model.record import Record

EVERY_LOOP = "*"


class Pause(Record):
    loop: str  # or EVERY_LOOP
    place: Place
    undo: Edit


class Attempts(Record):
    loop: str
    count: int
    limit: int | None
    place: Place
    targets: list[str] = []


class InboxItem(Record):
    text: str
    place: Place


class Notes(Record):
    """One state file."""

    path: str
    loop: str
    claims: list[Claim] = []
    links: list[list[str]] = []
    pauses: list[Pause] = []
    attempts: list[Attempts] = []
    inbox: list[InboxItem] = []
    main_ci: str = "unknown"
    main_ci_place: Place | None = None
    last_run: float | None = None
    last_run_place: Place | None = None
    denylist: list[DenyRule] = []
    mirror: Lease | None = None
    problems: list[Problem] = []


class Trial(Record):
    """One attempt in loop-ledger.json."""

    kind: str
    error: str = ""


class Project(Record):
    policy: Policy
    notes: list[Notes] = []
    trials: dict[str, list[Trial]] = {}
    written: list[Claim] = []  # by hand, by an agent, or by loop-worktree
    problems: list[Problem] = []
    live_main_ci: str | None = None
    live_links: list[list[str]] = []

    @property
    def pauses(self) -> list[Pause]:
        return [pause for notes in self.notes for pause in notes.pauses]

    @property
    def main_ci(self) -> tuple[str, Place | None]:
        """The host's answer if we have one, or else the worst that any file reports."""
        if self.live_main_ci:
            return self.live_main_ci, None
        for state in ("red", "pending", "green"):
            for notes in self.notes:
                if notes.main_ci == state:
                    return state, notes.main_ci_place
        return "unknown", None

    def require_sound(self) -> None:
        if damage := [f"{p.place}: {p.message}" for p in self.problems if p.blocks]:
            raise LoopstateError("\n".join(damage[:10]))
