"""What the caller of `run` or `tick` hears of a run that has ended."""

from __future__ import annotations

from loopstate.gate.admission import Decision
from loopstate.model.proposals import Proposal
from loopstate.model.record import Record


class Ending(Record):
    loop: str
    lease: int
    outcome: str
    message: str  # what went wrong, if anything did
    tokens: int | None
    command_exit: int | None
    refused: bool  # the lease or the right to run was taken away
    is_estimate: bool = False  # its tokens are
    has_output: bool = False  # that `log --show` can show
    branch: str = ""  # on which it has left commits that the guard allows
    proposal: Proposal | None = None  # that it has left open

    @property
    def exit_code(self) -> int:
        if self.refused:
            return 2
        return 0 if self.command_exit == 0 and not self.message else 1


class Ran(Decision):
    """A granted decision, and how its run ended."""

    NOT_IN_JSON = ("ending", "left")

    outcome: str = ""
    tokens: int | None = None
    exit_code: int | None = None
    branch: str | None = None  # these three are of the commits that it has left
    pushed: bool | None = None
    url: str | None = None
    ending: Ending | None = None
    left: list[str] = []  # where a try's results are

    @classmethod
    def of(cls, decision: Decision, ending: Ending) -> Ran:
        ran = Ran(
            **vars(decision),
            outcome=ending.outcome,
            tokens=ending.tokens,
            exit_code=ending.command_exit,
            ending=ending,
        )
        if ending.proposal and ending.proposal.pushed_as:
            url = ending.proposal.url or None
            return ran.but(branch=ending.proposal.pushed_as, pushed=True, url=url)
        if ending.branch:
            return ran.but(branch=ending.branch, pushed=False)
        return ran
