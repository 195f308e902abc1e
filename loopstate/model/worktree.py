"""A run's own worktree."""

from __future__ import annotations

from loopstate.model.record import Record

NO_COMMIT = "make a first commit, since a loop's worktree must start from one"


class Worktree(Record):
    path: str
    branch: str
    base: str  # the commit that it started from
    loop: str = ""
    lease: int | None = None
    scratch: str = ""  # the run's temporary folder
    into: str = ""  # the branch of the pull request that its run is for
    outcome: str | None = None  # of its run, once that has ended
    left_at: float = 0  # when that was, by the real clock
    parked_at: str = ""  # the commit at which it let go of its branch, for people to use
