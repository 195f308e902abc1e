"""Side effects that must happen at most once, and landings that failed."""

from __future__ import annotations

from loopstate.model.record import Record
from loopstate.model.word import Word


class OperationState(Word):
    AWAITING = "awaiting-approval"
    APPROVED = "approved"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    NOT_DONE = "not-done"


class Operation(Record):
    key: str
    salt: str
    fingerprint: str  # a salted digest of the command: arguments can hold secrets
    state: OperationState
    changed_at: float
    by: str = ""
    conflict: str | None = None
    needs_approval: bool = False
    revised: bool = False  # its command changed while it awaited approval
    token: str = ""  # of the process that runs it
    expires: float = 0  # unless that process shows a sign of life
    stopped_by: float = 0  # by then its command is gone, unless that process shows one
    exit_code: int | None = None
    output: list[str] = []  # standard output and error in base64, only if asked to share them
    repeats: int = 0


class FailedLanding(Record):
    """A landing that failed. It is remembered until its branch is merged or deleted."""

    loop: str
    branch: str
    into: str
    reason: str  # in our words: it reaches STATE.md and the remote
    at: float
    commit: str = ""  # the branch's tip then; format 1 has none
    clone: str = ""  # the one that has the branch
    awaits_push: bool = False  # that clone's own `into` had the work already
