"""The cells of one table row."""

from __future__ import annotations

import re


def cells(text: str) -> list[str]:
    # A pipe in backticks belongs to its cell: that is what its author meant, if not what renders.
    parts = re.findall(r"((?:\\.|`[^`]*`|[^|｜])*+)[|｜]", text.strip().lstrip("|｜") + " |")
    if text.lstrip().startswith("||"):
        parts.insert(0, "")
    if text.rstrip().endswith(("|", "｜")) and parts:
        parts.pop()
    return [part.strip().replace("\\|", "|") for part in parts]


def is_delimiter(text: str) -> bool:
    return "|" in text and "-" in text and not text.strip("|-: \t")
