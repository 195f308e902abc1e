"""The inbox's items as lines, the same for `inbox`, `status` and `audit`."""

from __future__ import annotations

from loopstate.cli import columns
from loopstate.inbox.listing import NEEDS_A_PERSON, ListedItem, label, sentences


def item_lines(items: list[ListedItem], now: float, margin: str = "") -> list[str]:
    indent = margin + "  "
    lines = []
    for item in items:
        lines += columns.wrapped(label(item, now), margin, margin)
        for sentence in sentences(item):
            lines += columns.wrapped(sentence, indent, indent)
    return lines


def inbox_section(items: list[ListedItem], now: float) -> list[str]:
    if not items:
        return []
    shown = items[: columns.MAX_SECTION_LINES]
    lines = columns.heading(NEEDS_A_PERSON) + item_lines(shown, now, margin="  ")
    return lines + columns.rest_of(len(items))
