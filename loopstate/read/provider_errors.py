"""Tell a provider's fault from a loop's own failure, by the words of an error.

An excused failure is tried again without end, so only the wording of providers and of their
clients counts, and only where the error ends. A bare number never does.
"""

from __future__ import annotations

import re
from datetime import timedelta, tzinfo

from loopstate.model import clock
from loopstate.model.failures import Cause, Failure
from loopstate.read.syntax.inline import without_colours
from loopstate.read.values.instants import MONTHS, instant

_TAIL = 2000  # characters
_OF_A_TEST = (
    r"assert|\bexpected\b|\btest_\w|\btests?\b|\.(?:test|spec)\b|^\W*(?:not ok|fail\b)|[✗✕]"
    r"|\bmock|\bretrying\b"
)
_STATUS = r"(?:api error|api_error_status|unexpected status|last status|error code)\W{1,4}"
_BARE_STATUS = r"^\W*(?:error\W+)?(?:http(?:/[\d.]+)?\W+)?"
_NO_ROUTE = r"econn\w+|etimedout|enotfound|eai_again|timed out|could not resolve|error sending"
_HOSTS = r"(?:anthropic|openai|chatgpt|generativelanguage\.googleapis|githubcopilot)\.com"
NOT_A_USAGE_LIMIT = r"not your usage limit"
# Codex's words, and then Claude Code's.
OF_THE_ACCOUNT = (
    r"your (?:access token|authentication session) could not be refreshed"
    r"|(?:your workspace is|you're) out of credits|you hit your spend cap"
    r"|oauth (?:token|session) (?:has )?(?:been )?(?:expired|revoked)|your account is on hold"
)
# `claude -p` prints its error on standard output, where any other words are only an answer.
_CLAUDES_ERROR = (
    r"^(?:API Error|Failed to authenticate[.:]|Credit balance is too low|Your account is on hold"
    r"|You've hit your|You're out of extra usage)|· (?:Please run /login|Fix external API key)"
)
_CODEXS_FOOTER = r"\ntokens used\n[\d,. ]+\s*$"
_SIGNS = {  # the first that fits decides
    Cause.USAGE_LIMIT: (
        r"(?:hit|reached) your (?:[\w-]+ ){0,2}limit",
        r"\b(?:usage|5-hour|session|weekly|opus) limit (?:has been )?(?:reached|exceeded)",
        r"usage_limit_reached|exhausted your (?:daily quota|capacity)|out of extra usage",
    ),
    Cause.ACCOUNT: (
        r"(?:invalid|incorrect) (?:x-)?api[ _-]key|api key not valid|authentication_error",
        r"credit balance is too low|insufficient_quota|billing_error",
        r"^(?!.*(?:retry in|resource_exhausted)).*exceeded your current quota",
        r"please run /login|^failed to authenticate[.:] (?:api error|oauth)",
        OF_THE_ACCOUNT,
        _STATUS + r"40[12]\b",
        _BARE_STATUS + r"401\W+unauthori[sz]ed",
    ),
    Cause.OUTAGE: (
        NOT_A_USAGE_LIMIT,
        r"overloaded_error|rate_limit_error|rate_limit_exceeded|\bresource_exhausted",
        r"exceeded your current quota",
        r"stream disconnected before completion|\bapi(?:connection|timeout)error",
        r"api error\W+(?:connection error|request timed out|unable to connect|overloaded)",
        r"api error\W+(?:[\w ]{0,30}\(|repeated )(?:429|529)\b",
        _STATUS + r"(?:429|5\d\d)\b",
        _BARE_STATUS + r"(?:429\W+(?:too many|rate.limit)|529\W+overloaded|503\W+service unav)",
        _BARE_STATUS + r"rate.limit (?:exceeded|reached)",
        rf"(?:{_NO_ROUTE}).*{_HOSTS}|{_HOSTS}.*(?:{_NO_ROUTE})",
    ),
}
_RESET = r"(?:resets?|try again|retry)(?: at| on| in| after)?:? "
_TIME_OF_DAY = (
    rf"(?:(?P<month>{'|'.join(MONTHS)})\w* (?P<day>\d\d?)(?:st|nd|rd|th)?,?(?: \d{{4}},?)?"
    r"(?: at)? )?(?P<hour>\d\d?)(?=:\d\d| ?[ap]m)(?::(?P<minute>[0-5]\d))? ?(?P<half>[ap]m)?"
    r"(?: \(?(?P<zone>utc|\w+(?:/[\w+-]+)+))?"
)
_PERIOD = r"(\d{1,6}(?:\.\d+)?) ?(d|h|m(?!s|illi)|s)[a-z]*"
_PERIODS = rf"(?:{_PERIOD}[ ,]*(?:and )?)+"
_SECONDS = {"d": clock.DAY, "h": clock.HOUR, "m": clock.MINUTE, "s": 1}


def failure_in(text: str, now: float) -> Failure:
    """Return the cause that the end of a standard error, or an error's text, gives."""
    error = _last_error(text)
    if not re.search(_OF_A_TEST, error, re.IGNORECASE):
        for cause, signs in _SIGNS.items():
            if any(re.search(sign, error, re.IGNORECASE) for sign in signs):
                return Failure(cause, reset_in(error, now))
    return Failure(Cause.OWN)


def failure_of_command(error: str, output: str, now: float) -> Failure:
    """Return the cause that the ends of a failed command's two streams give."""
    failure = failure_in(error, now)
    if failure.cause == Cause.OWN and re.search(_CLAUDES_ERROR, _last_error(output)):
        return failure_in(output, now)
    return failure


def _last_error(text: str) -> str:
    """Return the last line that starts a message, with its indented lines and brackets."""
    text = without_colours(text[-_TAIL:])
    lines = re.sub(_CODEXS_FOOTER, "", text).rstrip().splitlines()
    start = 0
    for index, line in enumerate(lines):
        if line[:1].strip() and any(map(str.isalnum, line)):
            start = index
    return " ".join(" ".join(lines[start:]).split())


def reset_words(text: str) -> str:
    """Cut out just the words of a reset that is told from the present, such as `resets 7pm`."""
    found = re.search(f"{_RESET}(?:{_PERIODS}|{_TIME_OF_DAY})", text, re.IGNORECASE)
    return found[0] if found else ""


def reset_in(text: str, now: float) -> float | None:
    """Find when an error says that the provider will serve again."""
    stamp = re.search(r"limit reached\|(\d{10})\b|resets_?at\W+(\d{10})\b", text, re.IGNORECASE)
    if stamp:
        return float(stamp[1] or stamp[2])
    exact = re.search(_RESET + r"(\d{4}-\d\d-\d\dT[\d:+-]+Z?)", text, re.IGNORECASE)
    if exact:
        return instant(exact[1])
    period = re.search(f"{_RESET}({_PERIODS})", text.lower())
    if period:
        parts = re.findall(_PERIOD, period[1])
        return now + sum(float(count) * _SECONDS[unit] for count, unit in parts)
    time = re.search(_RESET + _TIME_OF_DAY, text, re.IGNORECASE)
    return _next_time(time, now) if time else None


def _next_time(time: re.Match[str], now: float) -> float | None:
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"].lower() == "pm" else 0)
    seconds = hour * clock.HOUR + int(time["minute"] or 0) * clock.MINUTE
    zone = _zone(time["zone"])
    if not zone:
        return None
    today = clock.local(now, zone).date()
    for days in range(33):
        day = today + timedelta(days)
        at = clock.wall(day, seconds, zone).timestamp()
        if time["month"]:
            if (MONTHS[day.month - 1], day.day) == (time["month"].lower(), int(time["day"])):
                return at
        elif at > now - clock.HOUR:  # a reset that has only just passed is not tomorrow's
            return at
    return None


def _zone(name: str | None) -> tzinfo | None:
    """Find the zone that an error names.

    With no name, the client has printed this machine's time.
    """
    from tzlocal import get_localzone

    try:
        if not name:
            return get_localzone()
        return clock.zone("UTC" if name.lower() == "utc" else name)
    except (KeyError, ValueError, OSError):
        return None
