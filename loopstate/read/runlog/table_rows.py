"""Logs that are tables: a row as the entry that it stands for."""

from __future__ import annotations

import re

from loopstate.read.lexicon import vocabulary as words
from loopstate.read.syntax.cells import cells
from loopstate.read.values.instants import instant

_COLUMNS = {
    "run_id": r"(?:run id|date|time|timestamp|when|started|start|datetime|时间|日期)( .*)?",
    "pattern": words.LOOP_COLUMN,
    "outcome": r"outcome|result|status|结果",
    "tokens_estimate": r"(?:est |estimated )?tokens?(?: est| estimate| used)?",
    "acting_on": r"acting on|target",
}


def columns(header: str) -> list[str]:
    """The field that each column holds. A table without times, or of sums, holds no runs."""
    labels = [words.label(cell) for cell in cells(header)]
    fields = [
        next((f for f, p in _COLUMNS.items() if words.is_a(p, label)), "") for label in labels
    ]
    runs = "run_id" in fields and not any(words.has("total", label) for label in labels)
    return [*fields, "utc" * ("utc" in header.lower())] if runs else [""]


def row_entry(fields: list[str], row: str, heading: str) -> dict[str, object] | None:
    entry: dict[str, str] = {}
    for field, cell in zip(fields[:-1], cells(row), strict=False):
        entry[field] = f"{entry.get(field, '')} {words.plain(cell)}".strip()
    when = entry.get("run_id", "")
    if not re.search(r"\d", when):
        return None
    if instant(when) is None and (day := re.search(r"\d{4}-\d\d-\d\d", heading)):
        when = f"{day[0]} {when}"
    if noted := re.search(r"tokens_estimate ?[=:] ?(\d[\w,.]*\w|\d)", row):
        entry.setdefault("tokens_estimate", noted[1])
    entry.pop("", None)
    return {**entry, "run_id": f"{when} {fields[-1].upper()}".strip()}
