"""The values that flags take: durations, counts and times."""

from __future__ import annotations

from argparse import ArgumentTypeError
from datetime import UTC, datetime

from loopstate.model.errors import LoopstateError
from loopstate.model.runs import MAX_USD
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.repository.files import Repository

_YEARS = range(1972, 2096)  # leaves room to look back and ahead


def duration(text: str) -> float:
    from loopstate.read.values import quantities

    seconds = quantities.duration(text)
    if not seconds:
        raise ArgumentTypeError(f"{text!r} is not a duration such as 90s, 30m or 2h")
    return seconds


def count(text: str) -> int:
    from loopstate.read.values import quantities

    number = quantities.whole_count(text)
    if number is None:
        raise ArgumentTypeError(f"{text!r} is not a number such as 3, 50000 or 50k")
    return number


def dollars(text: str) -> float:
    complaint = ArgumentTypeError(f"{text!r} is not an amount of dollars such as 0.42")
    try:
        usd = float(text.removeprefix("$"))
    except ValueError:
        raise complaint from None
    if not 0 <= usd < MAX_USD:
        raise complaint
    return usd


def instant(text: str) -> float:
    complaint = ArgumentTypeError(f"{text!r} is not a time such as 2026-06-09T14:02:00Z")
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise complaint from None
    if time.year not in _YEARS:
        raise complaint
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def point_in_time(text: str, repo: Repository, flag: str) -> float:
    """Read a duration back from now, or a date in the repository's zone."""
    from loopstate.read.values import instants, quantities

    ago = quantities.duration(text)
    if ago:
        return max(0, repo.clock() - ago)
    at = instants.instant(text, repo.policy.timezone)
    if at is None:
        raise LoopstateError(
            f"{flag} takes a duration such as 24h or a date such as 2026-06-09, not {text!r}"
        )
    return at
