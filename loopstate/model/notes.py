"""What the state files say, and the whole set of loop files."""

from __future__ import annotations

from loopstate.globs.denylist import DenyRule
from loopstate.model.claims import Claim, Link
from loopstate.model.errors import LoopstateError
from loopstate.model.places import Doubt, Place, Problem
from loopstate.model.policy import Flag, Pause, Policy
from loopstate.model.record import Record
from loopstate.model.site import Unrest
from loopstate.model.terms import CiState, Outcome

EVERY_LOOP = "*"


class Attempts(Record):
    loop: str
    count: int
    limit: int | None
    place: Place
    targets: list[str] = []


class InboxItem(Record):
    """A line that a person or an agent wrote under the Human Inbox."""

    text: str
    place: Place
    key: str


class ShownItem(Record):
    """A line that loopstate wrote there."""

    id: str
    kind: str
    text: str
    place: Place
    is_checked: bool


class Surroundings(Record):
    """What the policy adds to the reading of a state file."""

    names: dict[str, str]  # each known spelling's id, to its loop's id
    timezone: str = "UTC"
    main_branch: str | None = None
    flags: list[Flag] = []


class Notes(Record):
    """One state file."""

    path: str
    loop: str
    size: int = 0  # in bytes, if it is a loop's file or the shared one
    claims: list[Claim] = []
    links: list[Link] = []
    pauses: list[Pause] = []
    attempts: list[Attempts] = []
    inbox: list[InboxItem] = []
    shown_items: list[ShownItem] = []
    main_ci: CiState = CiState.UNKNOWN
    main_ci_place: Place | None = None
    last_run: float | None = None
    last_run_place: Place | None = None
    denylist: list[DenyRule] = []
    problems: list[Problem] = []


class ListedAttempt(Record):
    """One attempt in loop-ledger.json."""

    kind: Outcome
    error: str = ""


class MainCi(Record):
    state: CiState
    place: Place | None = None  # None if GitHub said so, or nobody did


class Project(Record):
    policy: Policy
    notes: list[Notes] = []
    listed_attempts: dict[str, list[ListedAttempt]] = {}
    written: list[Claim] = []  # by hand, by an agent, or by loop-worktree
    other_pauses: list[Pause] = []  # those outside the state files
    problems: list[Problem] = []
    live_main_ci: CiState | None = None
    live_links: list[Link] = []
    unrest: Unrest | None = None  # of the root's checkout, if a loop is to start there

    @property
    def pauses(self) -> list[Pause]:
        return [pause for notes in self.notes for pause in notes.pauses] + self.other_pauses

    @property
    def doubts(self) -> list[Doubt]:
        return [problem for problem in self.problems if isinstance(problem, Doubt)]

    def doubt_that_stops(self, loop: str) -> Doubt | None:
        """Find a line that may pause the loop or switch it off."""
        for doubt in self.doubts:
            if doubt.key in ("paused", "enabled") and doubt.loop in (loop, EVERY_LOOP):
                return doubt
        return None

    @property
    def main_ci(self) -> MainCi:
        """The host's answer if we have one, or else the worst that any file reports."""
        if self.live_main_ci:
            return MainCi(self.live_main_ci)
        states = [CiState.RED, CiState.PENDING]
        if not any(doubt.key == "main_ci" for doubt in self.doubts):
            states.append(CiState.GREEN)
        for state in states:
            for notes in self.notes:
                if notes.main_ci == state:
                    return MainCi(state, notes.main_ci_place)
        return MainCi(CiState.UNKNOWN)

    @property
    def damage(self) -> list[Problem]:
        """The problems that stop the gate."""
        return [problem for problem in self.problems if problem.blocks]

    def require_sound(self) -> None:
        lines = [f"{problem.place}: {problem.message}" for problem in self.damage[:10]]
        if lines:
            raise LoopstateError("\n".join(lines))
