"""Numbers and users' text, as they appear in messages."""

from __future__ import annotations

import re

from loopstate.model.secrets import scrubbed
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

UNKNOWN = "?"
NOT_APPLICABLE = "–"

_CONTROL_CODES = [
    *range(0x09),  # C0, without tab and newline
    *range(0x0B, 0x20),
    *range(0x7F, 0xA0),  # delete, and C1
    *range(0x2028, 0x202F),  # line separators, and marks that reorder text
    *range(0x2066, 0x206A),  # more such marks
]
_CONTROLS = dict.fromkeys(_CONTROL_CODES, "\ufffd")
_MARKUP = {ord(mark): "\\" + mark for mark in "\\`*_[]<>|~&!$"}
_MARKUP[ord("@")] = "@\u200b"  # GitHub sees a mention even after a backslash
_LONGEST_KEY = 4096
_SECRET_SETTING = (
    r"(?i)((?:[_-]key|apikey|token|secret|passw(?:or)?d|credentials?)=)(?:'[^']*'|\"[^\"]*\"|\S+)"
)


def amount(count: float | None) -> str:
    """Spell a count as `2.5M` or `100k`, or as `?` if nobody reported it."""
    if count is None:
        return UNKNOWN
    for size, unit, decimals in ((10**9, "B", 2), (10**6, "M", 2), (1000, "k", 1)):
        if count >= size:
            return f"{round(count / size, decimals):g}{unit}"
    return f"{count:.0f}"


def dollars(usd: float) -> str:
    if 0 < usd < 0.01:
        return f"${usd:.4f}"
    return f"${usd:,.2f}"


def amount_of(count: float | None, cap: int | None, separator: str = " of ") -> str:
    """Spell a count against its cap, as `40k of 1M`, or as `40k` if there is no cap."""
    if cap is None:
        return amount(count)
    return amount(count) + separator + amount(cap)


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def printable(text: str) -> str:
    """Make text unable to steer a terminal."""
    return text.translate(_CONTROLS).encode(errors="replace").decode()


def redact(text: str) -> str:
    """Take out known secrets, and also what a URL or a setting such as `API_KEY=…` may hold."""
    text = scrubbed(text)
    if "=" in text:
        text = re.sub(_SECRET_SETTING, r"\1…", text)
    if "://" in text:
        without_logins = re.sub(r"://[^\s/]+@", "://", text)
        text = re.sub(r"(://[^\s?']{1,500})\?[^\s']+", r"\1", without_logins)
    return text


def one_line(text: str, limit: int = 500) -> str:
    # The text may be huge. This much of it still fills the line once white space is squeezed.
    line = printable(" ".join(redact(text[: 8 * limit + _LONGEST_KEY]).split()))
    if len(line) <= limit:
        return line
    return line[: limit - 1] + "…"


def markdown_text(text: str) -> str:
    """Turn text into one line that Markdown shows as it is, and that mentions nobody."""
    return one_line(text, 2000).translate(_MARKUP)


def nearest(name: str, known: Iterable[str]) -> str:
    """Write a clause that suggests the name that was probably meant, or nothing."""
    from difflib import get_close_matches

    matches = get_close_matches(name, list(known), n=1, cutoff=0.7)
    if not matches:
        return ""
    return f"; did you mean `{matches[0]}`?"
