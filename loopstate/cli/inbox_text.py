"""The inbox's items as plain lines."""

from __future__ import annotations

import shutil
import textwrap

from loopstate.inbox.listing import ListedItem
from loopstate.model.clock import MINUTE, span

_INDENT = "  "


def item_lines(items: list[ListedItem], now: float) -> list[str]:
    """Each item's id, age and kind, and below that what happened and what to do."""
    width = shutil.get_terminal_size((100, 24)).columns
    wrapper = textwrap.TextWrapper(
        width,
        initial_indent=_INDENT,
        subsequent_indent=_INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
    lines = []
    for item in items:
        lines.append(" · ".join(filter(None, (item.id, age(item, now), item.kind, item.loop))))
        lines += wrapper.wrap(item.text)
        lines += wrapper.wrap(item.step and f"Next: {item.step}")
        if item.notify_trouble:
            lines += wrapper.wrap(f"Not sent yet: {item.notify_trouble}.")
    return lines


def age(item: ListedItem, now: float) -> str:
    if now - item.since < MINUTE:
        return "new"
    return f"{span(now - item.since)} old"
