"""Time zones, by IANA name, city, offset or an abbreviation that has one meaning."""

from __future__ import annotations

import os
import re
from functools import cache

_ABBREVIATIONS = {
    name: zone
    for zone, names in {
        "UTC": "utc gmt",
        "America/New_York": "et est edt eastern",
        "America/Chicago": "ct cdt",
        "America/Denver": "mt mst mdt",
        "America/Los_Angeles": "pt pst pdt pacific",
        "Europe/Berlin": "cet cest",
        "Europe/Athens": "eet eest",
        "Europe/London": "bst",
        "Europe/Moscow": "msk",
        "Asia/Tokyo": "jst",
        "Asia/Seoul": "kst",
        "Asia/Singapore": "sgt",
        "Asia/Hong_Kong": "hkt",
        "Asia/Shanghai": "beijing 北京时间 上海时间",
        "Australia/Sydney": "aest aedt",
    }.items()
    for name in names.split()
}
_MENTIONS = (
    r"(?i:(?:utc|gmt)(?: ?[+−-]\d\d?(?::?\d\d)?)?)(?![a-z])",
    r"\b[A-Za-z]+(?:/[A-Za-z_-]+){1,2}",  # Europe/Berlin
    r"[北上][京海]时间",
    r"\b[A-Z]{2,4}\b",
    r"(?:(?<=\d\d )|(?<=[ap]m ))\(?[A-Z][a-z]+(?: [A-Z][a-z]+)?",  # a city, after a time
)
AMBIGUOUS = r"\b(?:CST|IST|AST)\b"


def zone_named(name: str) -> str | None:
    """Find the zone that the whole text names."""
    name = name.strip().lower().replace("−", "-")
    offset = re.fullmatch(r"(?:utc|gmt)? ?([+-])([01]?\d):?([0-5]\d)?", name)
    if offset:
        return f"UTC{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
    return _ABBREVIATIONS.get(name) or _by_name().get(name.replace(" ", "_"))


def zone_in(text: str) -> str | None:
    """Find the first zone that a text mentions."""
    for match in re.finditer("|".join(_MENTIONS), text):
        words = match[0].lstrip("(")
        if words.isupper() and words.isalpha():
            found = _ABBREVIATIONS.get(words.lower())
        else:
            found = zone_named(words) or zone_named(words.split()[0])
        if found:
            return found
    return None


@cache
def _by_name() -> dict[str, str]:
    import tzdata  # type: ignore[import-untyped]

    # Not through importlib.resources, which takes 6 ms to import.
    with open(os.path.join(tzdata.__path__[0], "zones"), encoding="ascii") as file:
        names = file.read().split()
    cities = {name.rpartition("/")[2].lower(): name for name in names if "/" in name}
    return cities | {name.lower(): name for name in names}
