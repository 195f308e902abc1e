"""Budget caps in prose: tables of limits, lines such as `Max tokens/day: 100k`, and sentences.

`cap_fields` reads the labelled values, and `cap_sentences` the lines that those leave.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from loopstate.model.names import BUDGET_FILE
from loopstate.model.policy import Statement
from loopstate.read.page import Page
from loopstate.read.policy.cap_fields import caps_in_field
from loopstate.read.policy.cap_labels import Cap, Measure, Measures
from loopstate.read.policy.cap_owners import is_a_total
from loopstate.read.policy.cap_sentences import caps_in_sentences
from loopstate.read.syntax.lines import Line
from loopstate.read.values.loop_names import clean_name


def find(key: str, unit: str, per: str, page: Page) -> Iterator[Statement]:
    """The caps of one unit and period, as the statements of one setting."""
    for cap in _caps(page):
        if (cap.unit, cap.per) == (unit, per):
            yield cap.statement.but(key=key)


def budget_rows(page: Page) -> list[str]:
    """The names in the tables of caps."""
    names = []
    for table in page.document.tables:
        column = table.name_column
        measures = [Measure(page, cell) for cell in table.header.cells]
        if column is not None and any(each.unit and each.is_cap for each in measures):
            for row in table.rows:
                if page.is_live(row.line) and not is_a_total(row[column], row.line):
                    names.append(clean_name(row[column]))
    return [name for name in names if name]


@lru_cache(maxsize=4)
def _caps(page: Page) -> list[Cap]:
    if not page.document.mentions("tokens", "runs", "cap", "per day"):
        return []
    measures = Measures(page)
    caps = []
    for field in page.fields:
        if not field.role and not _is_only_quoted(page, field.line):
            caps += caps_in_field(page, measures, field)
    already_read = {cap.statement.place.line for cap in caps}
    for line in page.lines:
        is_prose = not (line.in_table or line.is_code or line.is_heading)
        if is_prose and line.number not in already_read:
            caps += caps_in_sentences(page, measures, line)
    return caps


def _is_only_quoted(page: Page, line: Line) -> bool:
    """A fence holds caps only in the budget file, or under a heading about them."""
    is_budget = page.document.path.lower() == BUDGET_FILE
    return line.is_code and not (is_budget or line.under("costs", "cap"))
