"""A run that a hook was granted, while it is under way."""

from __future__ import annotations

import os

from loopstate.agents.tally import Bill, CallTally, ModelUse
from loopstate.agents.transcripts import Transcripts
from loopstate.model.record import Record, decode, encode
from loopstate.model.runs import Result
from loopstate.model.terms import Outcome, Reason
from loopstate.system import files

_ANY_GROWTH = 10**6


class PriceCeiling(Record):
    """How far a tally may grow and still be within a cap in dollars.

    Each hook is a new process, and the table of prices takes 0.15 s to load. So a hook that loads
    it also prices a larger tally, and later hooks do without the table until they outgrow that one.
    """

    models: dict[str, ModelUse] = {}
    usd: float | None = None  # their price, if the table has one

    def holds(self, tally: CallTally, cap: float) -> bool:
        """Say whether it shows that the tally is within the cap."""
        if (self.usd or 0) > cap:
            return False
        for model, use in tally.models.items():
            most = self.models.get(model) or ModelUse()
            if use.micro_usd > most.micro_usd:
                return False
            if any(count > most.tokens.get(kind, 0) for kind, count in use.tokens.items()):
                return False
        return True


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
    ceiling: PriceCeiling | None = None  # under a cap in dollars

    @property
    def is_sent_back(self) -> bool:
        return self.stopped_at is not None and self.transcripts.sent_back_at >= self.stopped_at

    def usd_at_most(self, cap: float) -> float | None:
        """Bound its price from above. The bound is over the cap only if the true price is."""
        if not self.ceiling or not self.ceiling.holds(self.transcripts.tally, cap):
            self.ceiling = _ceiling_for(self.transcripts.tally, cap)
        return self.ceiling.usd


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


def _ceiling_for(tally: CallTally, cap: float) -> PriceCeiling:
    """Price the largest tally that fits the cap.

    If there is no room to grow, it is the tally itself, with its true price.
    """
    usd = Bill([tally]).usd()
    if not usd:
        return PriceCeiling(_grown(tally, _ANY_GROWTH).models, usd)
    growth = cap / usd
    while growth > 1:
        grown = _grown(tally, growth)
        ceiling = PriceCeiling(grown.models, Bill([grown]).usd())
        if ceiling.holds(tally, cap):
            return ceiling
        growth /= 2  # long requests have a dearer rate
    return PriceCeiling(_grown(tally, 1).models, usd)


def _grown(tally: CallTally, growth: float) -> CallTally:
    """Scale a tally's tokens.

    It has no more calls, so they are as long, and as dear, as they could be.
    """
    grown = CallTally()
    for model, use in tally.models.items():
        tokens = {kind: int(count * growth) for kind, count in use.tokens.items()}
        grown.models[model] = ModelUse(tokens, use.calls, int(use.micro_usd * growth))
    return grown
