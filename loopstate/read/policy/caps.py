"""Budget caps in prose: tables of limits, lines such as `Max tokens/day: 100k`, and sentences.

`cap_fields` reads the labelled values, and `cap_sentences` the lines that those leave.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from loopstate.model.names import BUDGET_FILE
from loopstate.model.statements import Rank, Statement
from loopstate.read.page import Page
from loopstate.read.policy.cap_fields import caps_in_field
from loopstate.read.policy.cap_labels import PER_DAY, Cap, Measure, Measures
from loopstate.read.policy.cap_owners import is_a_default, is_a_total
from loopstate.read.policy.cap_periods import caps_for_other_periods
from loopstate.read.policy.cap_sentences import caps_in_sentences
from loopstate.read.syntax.lines import Line
from loopstate.read.syntax.tables import Table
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
        if table.name_column is None or not _has_a_column_of_caps(page, table):
            continue
        for row in table.rows:
            name = row[table.name_column]
            is_for_several = is_a_total(name, row.line) or is_a_default(name, row.line)
            if page.is_live(row.line) and clean_name(name) and not is_for_several:
                names.append(clean_name(name))
    return names


def _has_a_column_of_caps(page: Page, table: Table) -> bool:
    headers = [Measure(page, cell) for cell in table.header.cells]
    return any(header.unit and header.is_cap for header in headers)


@lru_cache(maxsize=4)  # each of the five settings asks
def _caps(page: Page) -> list[Cap]:
    if not page.document.mentions("tokens", "runs", "cap", "per day", "per run"):
        return []
    measures = Measures(page)
    labelled = _in_fields(page, measures)
    caps = labelled + _in_sentences(page, measures, labelled)
    if not any(cap.per == PER_DAY for cap in caps):
        caps += caps_for_other_periods(page, measures)
    return caps


def _in_fields(page: Page, measures: Measures) -> list[Cap]:
    caps = []
    for field in page.fields:
        if not field.role and not _is_only_quoted(page, field.line):
            caps += caps_in_field(page, measures, field)
    return caps


def _in_sentences(page: Page, measures: Measures, labelled: list[Cap]) -> list[Cap]:
    already_read = {cap.statement.place.line for cap in labelled}
    caps = []
    for line in page.lines:
        is_prose = not (line.in_table or line.is_code or line.is_heading or line.is_wrapped)
        if is_prose:
            unread = [each for each in line.wrapped_lines if each.number not in already_read]
            caps += caps_in_sentences(page, measures, unread)
    # Where the budget has no label for it, its sentence is no remark but the cap itself.
    kinds_with_a_label = {(cap.unit, cap.per) for cap in labelled}
    for cap in caps:
        has_a_label = (cap.unit, cap.per) in kinds_with_a_label
        if _is_the_budget(page) and cap.may_be_shared and not has_a_label:
            cap.statement.rank = Rank.STATED
    return caps


def _is_only_quoted(page: Page, line: Line) -> bool:
    """A fence holds caps only in the budget file, or under a heading about them."""
    return line.is_code and not (_is_the_budget(page) or line.under("costs", "cap"))


def _is_the_budget(page: Page) -> bool:
    return page.document.path.lower() == BUDGET_FILE
