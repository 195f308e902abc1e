"""Why a run failed. Only a failure of the loop's own counts against the loop."""

from __future__ import annotations

from loopstate.model.record import Record
from loopstate.model.terms import AgentName
from loopstate.model.word import Word

# A client is called as its agent is, or by that name's first word. A test asks each adapter.
_PROGRAMS = {word: name for name in AgentName for word in (name.partition("-")[0], name.value)}


class Cause(Word):
    USAGE_LIMIT = "usage-limit"  # the account's allowance is spent, until its reset
    OUTAGE = "outage"  # a passing fault of the provider: 429, 5xx or the network
    ACCOUNT = "account"  # a bad key or no credit, which only a person can mend
    OWN = "own"


class Failure(Record):
    cause: Cause
    resets_at: float | None = None  # when the provider says that it will serve again
    reset_words: str = ""  # if that was read from words, which `--now` gives another meaning


def agent_in(command: str | list[str]) -> str:
    """Name the agent whose client a command line names, or return ""."""
    words = command.split() if isinstance(command, str) else command
    for word in words:
        agent = _PROGRAMS.get(word.rpartition("/")[2])
        if agent:
            return agent
    return ""
