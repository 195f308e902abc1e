"""Whose fault an agent's error is, from its HTTP status and its words."""

from __future__ import annotations

import re
import time

from loopstate.agents.readings import Fault
from loopstate.model.failures import Cause, Failure
from loopstate.read.provider_errors import NOT_A_USAGE_LIMIT, OF_THE_ACCOUNT, reset_in, reset_words

_READ_AT_MOST = 4000  # characters
_STATUS = r"(?i)(?:status|HTTP|error|code)\W{1,3}([45]\d\d)\b|\(([45]\d\d)\)"
_WORDS = {
    Cause.USAGE_LIMIT: r"hit your [\w' ]{0,20}limit|usage.limit|limit reached|out of extra usage"
    r"|daily quota|quota will reset|per.?day",
    Cause.ACCOUNT: r"credit balance|insufficient.(?:quota|credit|balance)|quota exceeded\. check"
    r"|billing.error|authenticat|api.key|not logged in|/login|oauth|account.on.hold|ProviderAuth",
    Cause.OUTAGE: r"rate.limit|overloaded|server.error|high demand|at capacity|timed out"
    r"|stream disconnected|connection (?:error|failed|refused|reset)|(?:unable to|cannot) connect"
    r"|fetch failed|error sending request|ECONN|ENOTFOUND|EAI_AGAIN",
}
_WHY = {
    Cause.USAGE_LIMIT: "the account's usage limit is reached",
    Cause.ACCOUNT: "the provider refused the key or the account",
    Cause.OUTAGE: "the provider is busy or out of reach",
    Cause.OWN: "the agent reported an error",
}
THROTTLED = Fault(Failure(Cause.OUTAGE), "the provider is limiting requests for a while")


def own(why: str) -> Fault:
    return Fault(Failure(Cause.OWN), why)


def usage_limit(resets_at: float | None) -> Fault:
    return Fault(Failure(Cause.USAGE_LIMIT, resets_at), _WHY[Cause.USAGE_LIMIT])


def of_error(message: str, status: int = 0) -> Fault:
    message = message[:_READ_AT_MOST]
    if re.search(NOT_A_USAGE_LIMIT, message, re.IGNORECASE):
        return THROTTLED
    status = status or _status_in(message)
    cause = _cause(message, status)
    if cause == Cause.USAGE_LIMIT:
        failure = Failure(cause, reset_in(message, time.time()), reset_words(message))
        return Fault(failure, _WHY[cause])
    why = _WHY[cause]
    if status:
        why += f" (HTTP {status})"
    return Fault(Failure(cause), why)


def _status_in(message: str) -> int:
    match = re.search(_STATUS, message)
    if not match:
        return 0
    return int(match[1] or match[2])


def _cause(message: str, status: int) -> Cause:
    """Sort an error by its cause.

    Words outrank 429, which providers also give for a spent allowance and for no credit.
    """
    if status >= 500:
        return Cause.OUTAGE
    if re.search(OF_THE_ACCOUNT, message, re.IGNORECASE):
        return Cause.ACCOUNT
    said = [cause for cause, words in _WORDS.items() if re.search(words, message, re.IGNORECASE)]
    is_per_minute = re.search(r"(?i)per.?min|rate limit reached|context", message)
    if Cause.USAGE_LIMIT in said and not is_per_minute:
        return Cause.USAGE_LIMIT
    if status in (401, 402, 403):
        return Cause.ACCOUNT
    if Cause.ACCOUNT in said and not is_per_minute:
        return Cause.ACCOUNT
    if status in (408, 429) or (Cause.OUTAGE in said and not status):
        return Cause.OUTAGE
    return Cause.OWN
