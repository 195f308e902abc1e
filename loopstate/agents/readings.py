"""What an agent's output or transcript says. It is another program's, so any type may be wrong."""

from __future__ import annotations

from datetime import datetime

from loopstate.model.failures import Failure
from loopstate.model.record import Record
from loopstate.model.word import Word
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

    Row = dict[str, Any]

# Greater figures than these are nonsense, and are ignored.
_MAX_TOKENS = 10**13
_MAX_USD = 10**9


class TokenClass(Word):
    INPUT = "input"
    OUTPUT = "output"
    CACHE_CREATION = "cache_creation"
    CACHE_READ = "cache_read"


# The part of CACHE_CREATION that is kept for an hour. It is counted there, and has its own price.
CACHED_FOR_AN_HOUR = "cache_creation_1h"


class Reading(Record):
    at: float | None = None


class SessionSeen(Reading):
    """A session's id. What follows belongs to that session."""

    session: str = ""


class ModelCall(Reading):
    """One request. It may be read several times, each time with its figures so far."""

    id: str = ""
    model: str = ""
    tokens: dict[str, int] = {}  # by class
    usd: float | None = None  # the agent's own figure
    opens_stream: bool = False
    closes_stream: bool = False  # it has no id, and completes the last that opened one


class SessionTotal(Reading):
    """The agent's own sum, which replaces the calls that were read before it."""

    models: list[ModelCall] = []
    is_cumulative: bool = False  # it includes earlier turns, even those before a resume


class HiddenSpend(Reading):
    """A sign of a request whose tokens this source does not show."""


class Activity(Reading):
    """A sign that the agent, or a subagent, has begun to work or has given its final result."""

    is_at_work: bool = True
    worker: str = ""  # a name for the subagent, or for all of them


class CommandAsked(Reading):
    """A call of the shell, from an agent whose denials give only the call's id."""

    id: str = ""
    line: str = ""


class CommandDenied(Reading):
    """A call of the shell that the agent's own permission checks have stopped."""

    id: str = ""
    line: str = ""
    is_sure: bool = True  # or it failed in a way that only looks like that


class QuotaSeen(Reading):
    """How much of one of a subscription's windows is used."""

    window: str = ""
    used: float = 0  # percent
    resets_at: float | None = None
    is_overage: bool = False  # what goes beyond the window is being paid for


class Fault(Record):
    failure: Failure
    why: str  # in our own words, since a provider's may quote a key


class TurnEnd(Reading):
    fault: Fault | None = None
    interrupted: bool = False


class TurnGoesOn(Reading):
    """A sign that another hook has sent the agent back to work."""


def mapping(value: object) -> Row:
    if isinstance(value, dict):
        return value
    return {}


def items(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return []


def text(value: object) -> str:
    if isinstance(value, str):
        return value
    return ""


def count(value: object) -> int:
    if type(value) is int and 0 < value < _MAX_TOKENS:
        return value
    return 0


def dollars(value: object) -> float | None:
    """Read a price. An agent that does not know a price says 0."""
    if isinstance(value, int | float) and 0 < value < _MAX_USD:
        return value
    return None


def time_of(row: Row) -> float | None:
    try:
        return datetime.fromisoformat(text(row.get("timestamp"))).timestamp()
    except ValueError:
        return None


def classes(
    input: object, output: object, written: object, read: object, input_has_cache: bool = False
) -> dict[str, int]:
    fresh = count(input)
    if input_has_cache:
        fresh = max(0, fresh - count(written) - count(read))
    return {
        TokenClass.INPUT: fresh,
        TokenClass.OUTPUT: count(output),
        TokenClass.CACHE_CREATION: count(written),
        TokenClass.CACHE_READ: count(read),
    }
