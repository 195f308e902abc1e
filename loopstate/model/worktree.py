"""A run's own worktree."""

from __future__ import annotations

from loopstate.model.record import Record


class Worktree(Record):
    path: str
    branch: str
    base: str  # the commit that it started from
    loop: str = ""
    lease: int | None = None
    scratch: str = ""  # the run's temporary folder
    outcome: str | None = None  # of its run, once that has ended
