"""Numbers and users' text, as they appear in messages."""

from __future__ import annotations

import re

from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

# C0 and C1 controls but newline and tab, line separators, and the marks that reorder text.
_CONTROLS = dict.fromkeys(
    [*range(9), *range(11, 32), *range(127, 160), *range(0x2028, 0x202F), *range(0x2066, 0x206A)],
    "\ufffd",
)
_MARKUP = {ord(mark): "\\" + mark for mark in "\\`*_[]<>|~&!$"} | {ord("@"): "@\u200b"}


def amount(count: float | None) -> str:
    """`2.5M`, `100k`, or `?` for a figure that nobody reported."""
    if count is None:
        return "?"
    for size, unit in ((10**9, "B"), (10**6, "M"), (1000, "k")):
        if count >= size:
            return f"{round(count / size, 2 if size > 1000 else 1):g}{unit}"
    return f"{count:.0f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return text.translate(_CONTROLS).encode(errors="replace").decode()


def redact(text: str) -> str:
    """Text without the credentials that a URL may hold."""
    if "://" not in text:
        return text
    return re.sub(r"(://[^\s?']{1,500})\?[^\s']+", r"\1", re.sub(r"://[^\s/]+@", "://", text))


def one_line(text: str, limit: int = 500) -> str:
    flat = printable(redact(" ".join(text[: 8 * limit].split())))
    return flat if len(flat) <= limit else flat[: limit - 1] + "…"


def markdown_text(text: str) -> str:
    """One line that Markdown shows as it is, and that mentions nobody."""
    return one_line(text, 2000).translate(_MARKUP)


def nearest(name: str, known: Iterable[str]) -> str:
    """A clause that suggests the name that was probably meant, or nothing."""
    from difflib import get_close_matches

    return "".join(f"; did you mean `{n}`?" for n in get_close_matches(name, list(known), 1, 0.7))
