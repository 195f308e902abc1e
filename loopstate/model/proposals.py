"""A proposal: the commits that an acting run left on its own branch, and what became of them."""

from __future__ import annotations

from loopstate.model.clock import DAY
from loopstate.model.record import Record
from loopstate.model.word import Word

IGNORED_AFTER = 30 * DAY
REJECTION_HOLDS_FOR = 90 * DAY
# The reasons that we give ourselves.
DELETED = "its branch was deleted"
IGNORED = "nobody reviewed it for 30 days"
NO_COMMENT = "its pull request was closed without a comment"
LOST = "its job ended before it was pushed"
SELF_LANDED = "its loop landed it"


class ProposalState(Word):
    OPEN = "open"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


class Proposal(Record):
    id: int  # its run's lease
    loop: str
    title: str
    made_at: float  # when its run started
    branch: str = ""
    into: str = ""  # the branch that it is meant for
    base: str = ""  # where it leaves that one
    commit: str = ""  # its tip, as the run left it
    later_commit: str = ""  # its tip, if a person has committed to it; or as GitHub merged it
    clone: str = ""  # the id of the one that has the branch
    patch: str = ""  # a digest of the change, whatever its commits and line numbers
    paths: list[str] = []  # the first few that it changes
    files: int = 0
    added: int = 0  # lines
    removed: int = 0
    target: str = ""
    work: dict[str, str] = {}  # the candidates that it answers, with their fingerprints
    verified: bool | None = None  # None if there is no `verify` command
    tokens: int | None = None
    cost: float | None = None
    to_push: bool = False
    push_by: float = 0  # if a CI job has the only copy: when that job is surely gone
    pushed_as: str = ""  # its branch on the remote
    url: str = ""  # of its pull request
    state: ProposalState = ProposalState.OPEN
    settled_at: float = 0
    reason: str = ""

    @property
    def is_open(self) -> bool:
        return self.state == ProposalState.OPEN

    @property
    def is_for_the_remote(self) -> bool:
        return self.to_push or bool(self.pushed_as)

    def bars_its_patch(self, now: float) -> bool:
        """Say whether the same change, made again, is to be dropped."""
        if self.state == ProposalState.REJECTED:
            return self.settled_at > now - REJECTION_HOLDS_FOR
        return self.is_open


class SettledProposals(Record):
    newest: list[Proposal] = []  # in the order in which they were put away
    older: dict[str, dict[str, int]] = {}  # how many have left that list, by loop and state
