"""Budget caps in prose: tables of limits, lines such as `Max tokens/day: 100k`, and sentences.

`cap_figures` reads the labelled values, and `cap_sentences` the lines that those leave.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from loopstate.model.names import BUDGET_FILE
from loopstate.model.statements import Rank, Statement
from loopstate.read.page import Page
from loopstate.read.policy.cap_figures import caps_in_value
from loopstate.read.policy.cap_labels import (
    MONEY,
    PER_DAY,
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
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.tables import Table
from loopstate.read.values.loop_names import clean_name

_SAMPLE = 20  # lines of a fence; if they name loops, its caps are nested, and are not read
_LONGEST_VALUE = 4  # words, under a heading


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
        if cap.unit == RUNS and cap.statement.loop is None:
            caps += shared_runs(page, measures, cap, line)
        else:
            caps.append(cap)
    return caps


def _in_fields(page: Page, measures: Measures) -> list[WrittenCap]:
    """Read the labelled caps.

    A fence is as often a sample, so it counts only in a budget that has no caps outside fences.
    """
    outside, fenced = [], []
    for field in page.fields:
        line = field.line
        if not (field.role or line.is_code):
            outside += caps_in_field(page, measures, field)
        elif line.is_code and (_is_the_budget(page) or line.under("costs", "cap")):
            is_nested = any(page.subjects.named(each.pair[0]) for each in line.fence[:_SAMPLE])
            fenced += [] if is_nested else caps_in_field(page, measures, field)
    caps = outside or fenced
    # Other words may narrow a cap, so it does not count beside a plain one.
    plain = {cap.key for cap in caps if not cap.has_other_words}
    return [cap for cap in caps if not (cap.has_other_words and cap.key in plain)]


def _in_sentences(page: Page, measures: Measures, labelled: list[WrittenCap]) -> list[WrittenCap]:
    already_read = {cap.statement.place.line for cap in labelled}
    caps = []
    for piece in page.pieces:
        line = piece.line
        is_read = any(each.number in already_read for each in piece.lines)
        if not (is_read or line.in_table or line.is_code or line.is_heading):
            caps += caps_in_sentences(page, measures, line, piece.text)
    # Where the budget has no label for it, its sentence is no remark but the cap itself.
    kinds_with_a_label = {(cap.unit, cap.per) for cap in labelled}
    for cap in caps:
        has_a_label = (cap.unit, cap.per) in kinds_with_a_label
        if _is_the_budget(page) and cap.may_be_shared and not has_a_label:
            cap.statement.rank = Rank.STATED
    return caps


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
    caps = caps_in_value(page, measures, field, label, blank, period_of(label, above))
    # `Tokens/month` and `Tokens/run` are forecasts, unless something calls them caps.
    is_called_a_cap = any(each.is_cap and not each.words.is_a("costs") for each in above[:1])
    is_among_costs = any(each.words.has("costs") and not each.is_cap for each in above[:1])
    if not (label.is_cap or is_called_a_cap or (label.is_only_a_subject and not is_among_costs)):
        caps = [cap for cap in caps if cap.per == PER_DAY and cap.unit != MONEY]
    if label.has_other_words:  # `Max failed runs/day` and `Weekly report budget` are no such caps
        caps = [cap for cap in caps if cap.unit != RUNS and cap.per not in RARER_PERIODS]
    caps = with_each_loop_named(page, field, caps)
    for cap in caps:
        cap.has_other_words = label.has_other_words
    return caps


def _label(measures: Measures, field: Field) -> Measure | None:
    """Measure a field's label.

    It is None for a row's second cell that its column's header describes: that is read as a cell.
    """
    label = measures.of(field.name)
    if field.table is None or field.form == Form.CELL:
        return label
    header = field.table.header[1]
    if label.is_only_a_period:
        return measures.of(f"{field.name}: {header}")
    column = measures.of(header)
    if column.is_estimate or (column.unit and (column.per or column.is_cap)):
        return None
    return label


def _may_be_a_cap(field: Field, label: Measure) -> bool:
    is_a_forecast = label.is_only_a_subject and field.words.has("estimate")
    if label.is_estimate or label.is_something_else or is_a_forecast:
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
