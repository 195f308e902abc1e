"""Logs that are tables: a row as the entry that it stands for."""

from __future__ import annotations

import re

from loopstate.read.lexicon.words import Words, lexicon_for
from loopstate.read.syntax.cells import cells
from loopstate.read.syntax.inline import plain
from loopstate.read.values.instants import instant

NO_RUNS = [""]


def columns(header: str) -> list[str]:
    """List the field that each column holds, and last the zone that the header names, if any.

    A table without times, or of sums, holds no runs.
    """
    lexicon = lexicon_for(header)
    labels = [lexicon.label(cell) for cell in cells(header)]
    fields = [_field(label) for label in labels]
    if "run_id" not in fields or any(label.has("shared") for label in labels):
        return NO_RUNS
    if "utc" in header.lower():
        return [*fields, "UTC"]
    return [*fields, ""]


def _field(label: Words) -> str:
    if label.starts_with("log time"):
        return "run_id"
    if label.has("loop") and label.made_of("loop", "name"):
        return "pattern"
    if label.is_a("log outcome"):
        return "outcome"
    if label.has("tokens") and label.made_of("tokens", "estimate"):
        return "tokens_estimate"
    if label.is_a("acting on") or label.all == ("target",):
        return "acting_on"
    return ""


def row_entry(columns: list[str], row: str, heading: str) -> dict[str, object] | None:
    *fields, zone = columns
    entry: dict[str, str] = {}
    for field, cell in zip(fields, cells(row), strict=False):
        if field:
            entry[field] = f"{entry.get(field, '')} {plain(cell)}".strip()
    when = entry.get("run_id", "")
    if not re.search(r"\d", when):
        return None
    day = re.search(r"\d{4}-\d\d-\d\d", heading)
    if day and instant(when) is None:
        when = f"{day[0]} {when}"
    noted = re.search(r"tokens_estimate ?[=:] ?(\d[\w,.]*\w|\d)", row)
    if noted:
        entry.setdefault("tokens_estimate", noted[1])
    return {**entry, "run_id": f"{when} {zone}".strip()}
