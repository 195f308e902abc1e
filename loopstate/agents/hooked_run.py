"""A run that a hook was granted, while it is under way."""

from __future__ import annotations

import os

from loopstate.agents.transcripts import Transcripts
from loopstate.model.record import Record, decode, encode
from loopstate.model.runs import Result
from loopstate.model.terms import Outcome, Reason
from loopstate.system import files


class Client(Record):
    """The agent's own process."""

    pid: int
    started: float  # a pid is given again
    is_headless: bool = False


class HookedRun(Record):
    loop: str
    lease: int
    transcripts: Transcripts
    target: str = ""
    client: Client | None = None  # if it is known, a watcher follows it
    stopped_at: float | None = None  # the model's last words, unless the turn has gone on since
    running_tasks: list[str] = []  # in the background
    person_speaks: bool = False  # a person has the session while those tasks go on
    result: Result | None = None  # decided, but not yet logged

    @property
    def is_sent_back(self) -> bool:
        return self.stopped_at is not None and self.transcripts.sent_back_at >= self.stopped_at


def ended(outcome: Outcome, reason: Reason, why: str) -> Result:
    """Return the result of a hooked run that did not end well."""
    return Result(outcome, outcome, reason=reason, error=why)


def load(path: str) -> HookedRun | None:
    """Read a hooked run's file.

    One that another release wrote may be unreadable. Its lease then runs out by itself.
    """
    try:
        hooked: HookedRun = decode(files.read_bytes(path) or b"")
    except (ValueError, TypeError, KeyError):
        return None
    return hooked


def save(path: str, hooked: HookedRun) -> None:
    files.splice(path, lambda _: encode(hooked).encode(), os.path.dirname(path))
