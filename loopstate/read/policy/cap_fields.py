"""The caps in one labelled value, such as `Max tokens/day: 100k` or a cell of the budget."""

from __future__ import annotations

from loopstate.model.names import BUDGET_FILE
from loopstate.read.page import Page
from loopstate.read.policy.cap_figures import FigureReader
from loopstate.read.policy.cap_labels import Cap, Measure, Measures, period_of
from loopstate.read.policy.cap_owners import blank_cap, with_each_loop_named
from loopstate.read.syntax.cells import cells
from loopstate.read.syntax.fields import Field, Form

_LONGEST_VALUE = 4  # words, under a heading


def caps_in_field(page: Page, measures: Measures, field: Field) -> list[Cap]:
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
    """None for a row's second cell that its column's header describes: it is read as a cell."""
    label = measures.of(field.name)
    if field.table is None:
        return label
    if field.form == Form.CELL:
        if label.loop and label.is_only_a_subject:  # the table is on its side
            first_cell = field.line.text.strip("|｜ ").partition("|")[0]
            return measures.of(f"{field.name} {first_cell}")
        return label
    header = field.table.header[1]
    if label.is_only_a_period:
        return measures.of(f"{field.name} {header}")
    column = measures.of(header)
    if column.is_estimate or (column.unit and (column.per or column.is_cap)):
        return None
    return label


def _may_be_a_cap(field: Field, label: Measure) -> bool:
    if label.is_estimate or label.is_something_else:
        return False
    if field.form == Form.OVER and (field.line.key or len(field.words) > _LONGEST_VALUE):
        return False  # a paragraph, or a field of its own
    return bool(label.unit) or label.is_cap or label.is_only_a_subject


def _labels_above(measures: Measures, field: Field) -> list[Measure]:
    """Nearest first."""
    above = measures.above(field.line)
    if field.form == Form.ROW and field.table:
        above.insert(0, measures.of(" ".join(field.table.header.cells[:2])))
    return above


def _period_of_row(measures: Measures, field: Field) -> str:
    """From a column of its own, as in `| Weeder | 100k tokens | day |`."""
    if field.form != Form.CELL or field.table is None:
        return ""
    row = cells(field.line.text)
    column = field.table.column("key period")
    if column is None or column >= len(row):
        return ""
    return measures.of(f"per {row[column]}").per


def _period_of_section(page: Page, above: list[Measure]) -> str:
    """In the budget file, what stands under a plain "Per day" is a cap."""
    if not above or page.document.path.lower() != BUDGET_FILE:
        return ""
    if above[0].has_other_words or above[0].is_estimate:
        return ""
    return above[0].per
