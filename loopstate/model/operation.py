"""A side effect that must happen at most once. Names here are stored format."""

from __future__ import annotations

from loopstate.model.record import Record

AWAITING, APPROVED, RUNNING, DONE, FAILED, UNKNOWN, NOT_DONE = (
    "awaiting-approval", "approved", "running", "done", "failed", "unknown", "not-done",
)  # fmt: skip


class Operation(Record):
    key: str
    salt: str
    command: str  # a salted digest: arguments can hold secrets
    state: str
    changed_at: float
    by: str = ""
    conflict: str | None = None
    needs_approval: bool = False
    revised: bool = False  # its command changed while it awaited approval
    token: str = ""  # of the process that runs it
    expires: float = 0  # unless that process shows a sign of life
    exit_code: int | None = None
    output: list[str] = []  # standard output and error in base64, only if asked to share them
    repeats: int = 0


class Merge(Record):
    """A `land` that failed, until the same branch lands."""

    loop: str
    branch: str
    into: str
    reason: str
    at: float
