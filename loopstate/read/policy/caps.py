"""Budget caps in prose: tables of limits, lines such as `Max tokens/day: 100k`, and sentences.

`cap_figures` reads the labelled values, and `cap_sentences` the lines that those leave.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from loopstate.model.names import BUDGET_FILE
from loopstate.model.places import Doubt
from loopstate.model.statements import Rank, Statement
from loopstate.read.page import Page
from loopstate.read.policy.cap_figures import FigureReader
from loopstate.read.policy.cap_labels import (
    PERIODS,
    RARER_PERIODS,
    RUNS,
    Measure,
    Measures,
    WrittenCap,
    period_of,
)
from loopstate.read.policy.cap_owners import (
    blank_cap,
    is_a_default,
    is_a_total,
    shared_runs,
    with_each_loop_named,
)
from loopstate.read.policy.cap_sentences import caps_in_sentences
from loopstate.read.syntax.cells import cells
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Line
from loopstate.read.syntax.tables import Table
from loopstate.read.values.loop_names import clean_name

_LONGEST_VALUE = 4  # words, under a heading
_ADVICE = (
    "runs are capped for an hour or a day, and tokens and dollars for a run, a day, a week or a "
    "month; write one such as `Max tokens/week: 5M`"
)


def find(key: str, page: Page) -> Iterator[Statement]:
    """Yield the statements of one of the settings that are caps."""
    for cap in _caps(page):
        if cap.key == key:
            yield cap.statement.but(key=key)


def budget_rows(page: Page) -> list[str]:
    """List the names in the tables of caps."""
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


@lru_cache(maxsize=4)  # each setting asks
def _caps(page: Page) -> list[WrittenCap]:
    if not page.document.mentions("tokens", "runs", "cap", *PERIODS):
        return []
    measures = Measures(page)
    labelled = _in_fields(page, measures)
    lines = {line.number: line for line in page.lines}
    caps = []
    for cap in labelled + _in_sentences(page, measures, labelled):
        line = lines[cap.statement.place.line]
        if cap.key is None:
            _doubt_its_period(page, measures, cap, line)
        elif cap.unit == RUNS and cap.statement.loop is None:
            caps += shared_runs(page, measures, cap, line)
        else:
            caps.append(cap)
    return caps


def _doubt_its_period(page: Page, measures: Measures, cap: WrittenCap, line: Line) -> None:
    """Report a cap that no setting can hold, such as one on tokens an hour."""
    context = [measures.of(line.text), *measures.above(line)]
    if line.in_table:  # its header is on another line
        context += [measures.of(each.name) for each in page.fields if each.line is line]
    is_meant_to_limit = any(each.is_cap or each.words.has("more than") for each in context)
    if cap.per in RARER_PERIODS and is_meant_to_limit:
        message = f"{plain(line.text)[:80]!r} has a cap that limits nothing: {_ADVICE}"
        doubt = Doubt("unreadable-cap", cap.statement.place, message)
        if doubt not in page.document.problems:
            page.document.problems.append(doubt)


def _in_fields(page: Page, measures: Measures) -> list[WrittenCap]:
    caps = []
    for field in page.fields:
        if not field.role and not _is_only_quoted(page, field.line):
            caps += caps_in_field(page, measures, field)
    return caps


def _in_sentences(page: Page, measures: Measures, labelled: list[WrittenCap]) -> list[WrittenCap]:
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
    """Tell whether a line is only quoted.

    A fence holds caps only in the budget file, or under a heading about them.
    """
    return line.is_code and not (_is_the_budget(page) or line.under("costs", "cap"))


def _is_the_budget(page: Page) -> bool:
    return page.document.path.lower() == BUDGET_FILE


def caps_in_field(page: Page, measures: Measures, field: Field) -> list[WrittenCap]:
    label = _label(measures, field)
    if label is None or not _may_be_a_cap(field, label):
        return []
    above = _labels_above(measures, field)
    if above and above[0].is_estimate and not label.is_cap:
        return []
    blank = blank_cap(page, field, label, above)
    if blank is None:
        return []
    per = period_of(label, above) or _period_of_row(measures, field)
    per = per or _period_of_section(page, above)
    caps = FigureReader(page, measures, field, label, blank, above).caps(per)
    return with_each_loop_named(page, field, caps)


def _label(measures: Measures, field: Field) -> Measure | None:
    """Measure a field's label.

    It is None for a row's second cell that its column's header describes: that is read as a cell.
    """
    label = measures.of(field.name)
    if field.table is None:
        return _with_unit_above(measures, field, label)
    if field.form == Form.CELL:
        if label.loop and label.is_only_a_subject:  # the table is on its side
            first_cell = field.line.text.strip("|｜ ").partition("|")[0]
            return measures.of(f"{field.name} {first_cell}")
        return label
    header = field.table.header[1]
    if label.is_only_a_period:
        return measures.of(f"{field.name}: {header}")
    column = measures.of(header)
    if column.is_estimate or (column.unit and (column.per or column.is_cap)):
        return None
    return label


def _with_unit_above(measures: Measures, field: Field, label: Measure) -> Measure:
    """Complete a label that is only a period, as `Monthly: 2M` is under "Token limits"."""
    if not label.is_only_a_period or "~" in field.value:
        return label
    for above in measures.above(field.line)[:1]:
        if above.unit and above.is_cap and not (above.per or above.has_other_words):
            return measures.of(f"{above.words} {label.words}")
    return label


def _may_be_a_cap(field: Field, label: Measure) -> bool:
    if label.is_estimate or label.is_something_else:
        return False
    if field.form == Form.OVER and (field.line.key or len(field.words) > _LONGEST_VALUE):
        return False  # a paragraph, or a field of its own
    return bool(label.unit) or label.is_cap or label.is_only_a_subject


def _labels_above(measures: Measures, field: Field) -> list[Measure]:
    """List the labels above a field, nearest first."""
    above = measures.above(field.line)
    if field.form == Form.ROW and field.table:
        above.insert(0, measures.of(" ".join(field.table.header.cells[:2])))
    return above


def _period_of_row(measures: Measures, field: Field) -> str:
    """Read a row's period from a column of its own, as in `| Weeder | 100k tokens | day |`."""
    if field.form != Form.CELL or field.table is None:
        return ""
    row = cells(field.line.text)
    column = field.table.column("key period")
    if column is None or column >= len(row):
        return ""
    return measures.of(f"per {row[column]}").per


def _period_of_section(page: Page, above: list[Measure]) -> str:
    """Find the period that a section's title gives.

    In the budget file, what stands under a plain "Per day" is a cap.
    """
    if not above or page.document.path.lower() != BUDGET_FILE:
        return ""
    if above[0].has_other_words or above[0].is_estimate:
        return ""
    return above[0].period_below
