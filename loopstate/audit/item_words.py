"""An inbox item in words, for the terminal, Markdown and HTML alike."""

from __future__ import annotations

from loopstate.inbox.listing import ListedItem
from loopstate.model.clock import MINUTE, span

NEEDS_A_PERSON = "Needs a person"


def label(item: ListedItem, now: float) -> str:
    age = "new"
    if now - item.since >= MINUTE:
        age = f"{span(now - item.since)} old"
    return " · ".join(filter(None, (item.id, age, item.kind, item.loop)))


def sentences(item: ListedItem) -> list[str]:
    """What happened, and what to do."""
    found = [item.text]
    if item.step:
        found.append(f"Next: {item.step}")
    if item.notify_trouble:
        found.append(f"Not sent yet: {item.notify_trouble}.")
    return found
