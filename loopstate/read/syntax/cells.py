"""The cells of one table row."""

from __future__ import annotations

import re

# A pipe in backticks belongs to its cell: that is what its author meant, if not what renders.
_CELL = r"((?:\\.|`[^`]*`|[^|｜])*+)[|｜]"


def cells(text: str) -> list[str]:
    text = text.strip()
    parts = re.findall(_CELL, text.lstrip("|｜") + " |")
    if text.startswith("||"):
        parts.insert(0, "")
    if text.endswith(("|", "｜")) and parts:
        parts.pop()
    return [part.strip().replace("\\|", "|") for part in parts]


def is_delimiter(text: str) -> bool:
    return "|" in text and "-" in text and not text.strip("|-: \t")
