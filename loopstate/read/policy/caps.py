"""Budget caps in prose: tables of limits, lines such as `Max tokens/day: 100k`, and sentences."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from loopstate.model.names import BUDGET_FILE
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Rank, Statement
from loopstate.model.terms import Level
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.policy.cap_labels import MONEY, PER_DAY, PER_RUN, RUNS, TOKENS, Measure
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values.figures import Figure, figures_in
from loopstate.read.values.levels import levels_named, starts_with_level
from loopstate.read.values.loop_names import clean_name

_FEWEST_TOKENS = 1000  # a smaller figure that does not say "tokens" counts something else
_LONGEST_ENTRY = 6  # words
_ADVICE = "write a number such as 100k, or —"


class Cap:
    def __init__(self, unit: str, per: str, statement: Statement) -> None:
        self.unit = unit
        self.per = per
        self.statement = statement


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
                if page.is_live(row.line) and not _is_a_total(row[column], row.line):
                    names.append(clean_name(row[column]))
    return [name for name in names if name]


@lru_cache(maxsize=4)
def _caps(page: Page) -> list[Cap]:
    if not page.document.mentions("tokens", "runs", "cap", "per day"):
        return []
    reader = _CapReader(page)
    is_budget = page.document.path.lower() == BUDGET_FILE
    for field in page.fields:
        if not field.role and (
            not field.line.is_code or is_budget or field.line.under("costs", "cap")
        ):
            reader.read_field(field)
    read = {cap.statement.place.line for cap in reader.caps}
    for line in page.lines:
        if line.number not in read and not (line.in_table or line.is_code or line.is_heading):
            reader.read_sentences(line)
    return reader.caps


def _is_a_total(name: str, line: Line) -> bool:
    label = line.lexicon.label(clean_name(name))
    return label.has("shared", "all") and (label.starts_with("shared") or label.size <= 2)


class _CapReader:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._measures: dict[str, Measure] = {}
        self.caps: list[Cap] = []

    def _measure(self, text: str) -> Measure:
        if text not in self._measures:
            self._measures[text] = Measure(self._page, text)
        return self._measures[text]

    def _context(self, field_line: Line, field: Field | None) -> list[Measure]:
        """The labels above a line, nearest first."""
        above = [field_line.parent, field_line.lead, *field_line.headings[:2]]
        texts = [line.text for line in above if line and len(line.text) < 120]
        if field and field.table and field.form == Form.ROW:
            texts.insert(0, " ".join(field.table.header.cells[:2]))
        return [self._measure(text) for text in texts]

    def read_field(self, field: Field) -> None:
        label = self._measure(field.name)
        is_only_a_period = label.per and not (label.unit or label.is_cap or label.has_other_words)
        if field.form == Form.ROW and field.table and is_only_a_period:
            label = self._measure(f"{field.name} {field.table.header[1]}")
        elif field.form == Form.ROW and field.table and self._has_own_columns(field):
            return
        is_headed = field.form == Form.OVER and (field.line.key or len(field.words) > 4)
        if label.is_estimate or label.is_something_else or is_headed:
            return
        if not (label.unit or label.is_cap or label.is_only_a_subject):
            return
        context = self._context(field.line, field)
        if not label.is_cap and any(each.is_estimate for each in context[:1]):
            return
        template = self._template(field, label, context)
        if template is None:
            return
        per = label.per or _period_of(context, label) or self._period_of_section(context)
        figures = figures_in(field.whole_value, field.line.lexicon)
        if figures:
            self._read_figures(field, label, per, figures, template)
        elif label.unit and per and _spells_a_number(field.words):
            self._doubt(label.unit, per, template, field, "write it in digits, such as 100k")

    def _period_of_section(self, context: list[Measure]) -> str:
        """In the budget file, what stands under a plain "Per day" is a cap."""
        if not context or self._page.document.path.lower() != BUDGET_FILE:
            return ""
        if context[0].has_other_words or context[0].is_estimate:
            return ""
        return context[0].per

    def _has_own_columns(self, field: Field) -> bool:
        assert field.table
        second = self._measure(field.table.header[1])
        return second.is_estimate or bool(second.unit and (second.per or second.is_cap))

    def _template(self, field: Field, label: Measure, context: list[Measure]) -> Statement | None:
        """Whom the field's caps are for. None if its row is about no loop."""
        page = self._page
        levels = [each.level for each in (label, *context) if each.level]
        level_is_own = label.level is not None
        loop: str | None = field.loop
        if field.form == Form.CELL and field.table and not loop:
            first_cell = field.line.text.strip("|｜ ").partition("|")[0]
            name = field.row_name or first_cell
            if _is_a_total(name, field.line):
                return page.says("", None, field.line)
            words = field.line.lexicon.words(name)
            is_a_loop = field.row_name or page.subjects.named(name)
            if starts_with_level(words) or (levels_named(words) and not is_a_loop):
                levels = levels_named(words)
                level_is_own = True
            elif is_a_loop:
                loop = clean_name(name) or None
            elif len(field.table.rows) > 1:
                return None
        if loop and label.loop and page.subjects.named(loop) != label.loop:
            return None  # "Max triage runs" in another loop's row
        loop = loop or label.loop
        if label.is_shared and not label.is_for_each and not loop:
            return page.says("", None, field.line)
        loop = loop or page.subject(field) or next((c.loop for c in context if c.loop), None)
        if loop is None and not label.is_for_each and any(each.is_shared for each in context[:1]):
            return page.says("", None, field.line)
        statement = page.says("", None, field.line, loop or EVERY_LOOP)
        if levels and (loop is None or level_is_own):
            statement.level = levels[0]
        if loop is None and label.is_for_each:
            statement.rank = Rank.HINT
        return statement

    def _read_figures(
        self, field: Field, label: Measure, per: str, figures: list[Figure], template: Statement
    ) -> None:
        taken: dict[tuple[str, str, Level | None], Cap] = {}
        for index, figure in enumerate(figures):
            own = self._measure(str(figure.unit[:5]))
            unit = _unit(figure, own, label)
            period = own.per
            if index == 0 or not own.unit or label.per:
                period = period or per
            is_in_remark = index > 0 and _is_in_remark(figures[: index + 1])
            is_forecast = (figure.is_rough and not label.is_cap) or own.is_estimate
            if label.is_only_a_subject and field.words.has("estimate"):
                is_forecast = True
            if not unit or is_forecast or own.is_something_else or is_in_remark:
                continue
            if not period:
                if index == 0 and label.is_cap and label.unit in (TOKENS, RUNS):
                    advice = "is it for a day or for a run? Add /day or /run to its label"
                    self._doubt(unit, PER_DAY, template, field, advice)
                continue
            if not self._is_that_cap(field, label, unit, period):
                continue
            level = None
            if len(figures) > 1:
                level = _level_of(figure)
            earlier = taken.get((unit, period, level))
            if earlier:
                self._second_figure(earlier, figure, field)
            elif unit == MONEY:
                if label.is_cap or label.is_only_a_subject:
                    statement = template.but(level=level or template.level)
                    taken[unit, period, level] = _money(figure, label, period, statement, field)
            elif figure.value is None:
                self._garbled(unit, period, template, field)
            else:
                value = figure.value
                if not figure.is_scaled:
                    value = figure.value * label.scale
                statement = template.but(value=value, level=level or template.level)
                taken[unit, period, level] = Cap(unit, period, statement)
        self.caps += taken.values()

    def _is_that_cap(self, field: Field, label: Measure, unit: str, period: str) -> bool:
        """`Max long runs/day` beside `Max runs/day` is narrower, and one run's size is no cap."""
        if period == PER_RUN and not label.is_cap:
            header = []
            if field.table:
                header = field.table.header.cells[:2]
            return field.form == Form.ROW and self._measure(" ".join(header)).is_cap
        if not label.has_other_words or unit != RUNS:
            return True
        if field.table is None or field.form != Form.CELL:
            return False
        others = [self._measure(cell) for cell in field.table.header.cells]
        return not any(each.unit == RUNS and not each.has_other_words for each in others)

    def _second_figure(self, cap: Cap, figure: Figure, field: Field) -> None:
        if cap.unit == MONEY:
            return
        between = figure.before.strip(" kmb")
        if between in ("-", "–", "—", "~", "to") and figure.value is not None:
            cap.statement.value = max(cap.statement.value or 0, figure.value)  # the top of a range
        elif between in ("×", "x", "") or "*" in field.value.replace("**", ""):
            cap.statement.value = None
            cap.statement.rank = Rank.DOUBTED
            cap.statement.doubt = _complaint(field, _ADVICE)
        elif figure.value is not None and between in ("/", "or"):
            cap.statement.value = min(cap.statement.value or figure.value, figure.value)
            cap.statement.rank = Rank.DOUBTED
            cap.statement.doubt = _complaint(field, "it has two figures; keep one")

    def _garbled(self, unit: str, per: str, template: Statement, field: Field) -> None:
        if len(plain(field.value).split()) > 1:
            self._doubt(unit, per, template, field, _ADVICE)
            return
        # It was meant as a cap, so going on without it would be a wrong "run".
        message = _complaint(field, _ADVICE)
        self._page.document.report("bad-value", field.line.number, message, blocks=True)

    def _doubt(self, unit: str, per: str, template: Statement, field: Field, advice: str) -> None:
        message = _complaint(field, advice)
        statement = template.but(rank=Rank.DOUBTED, doubt=message)
        self.caps.append(Cap(unit, per, statement))

    def read_sentences(self, line: Line) -> None:
        """`Keep it under 200k tokens a day.` Such a cap counts if no label states one."""
        is_history = any(re.search(r"\d{4}-\d\d", heading.text) for heading in line.headings)
        if is_history or not line.words.has("cap", "tokens", "runs"):
            return
        context = self._context(line, None)
        for clause in re.split(r"[;；，。]|[.,] ", plain(line.text)):
            words = line.lexicon.words(clause)
            if not words.has("proviso") and any(word[0].isdigit() for word in words.all):
                # Only a short item borrows "daily" or "limit" from the label above its list.
                is_an_entry = line.is_item and not line.key and len(line.words) <= _LONGEST_ENTRY
                self._read_clause(clause, line, context, is_an_entry)

    def _read_clause(
        self, clause: str, line: Line, context: list[Measure], is_an_entry: bool
    ) -> None:
        measure = self._measure(clause)
        above = []
        if is_an_entry:
            above = context[:1]
        per = measure.per or _period_of(above, measure)
        is_cap = measure.is_cap or any(each.is_cap and each.per for each in above)
        figures = [each for each in figures_in(clause, line.lexicon) if not each.is_share]
        if len(figures) != 1 or not (is_cap and per) or measure.is_estimate:
            return
        (figure,) = figures
        unit = _unit_in_sentence(figure, measure)
        if not unit or figure.value is None or figure.is_rough:
            return
        loop = measure.loop or self._page.subjects.of(line) or EVERY_LOOP
        statement = self._page.says("", figure.value, line, loop, Rank.HINT)
        if measure.is_shared and not measure.is_for_each:
            statement.loop = None
        elif loop == EVERY_LOOP:
            statement.level = next((each.level for each in (measure, *context) if each.level), None)
        self.caps.append(Cap(unit, per, statement))


def _money(figure: Figure, label: Measure, per: str, statement: Statement, field: Field) -> Cap:
    is_dollars = figure.is_dollars or (label.says_dollars and not figure.is_money)
    if is_dollars and figure.amount is not None:
        return Cap(MONEY, per, statement.but(value=figure.amount))
    doubt = _complaint(field, "write it in dollars, such as $2, or in tokens")
    return Cap(MONEY, per, statement.but(rank=Rank.DOUBTED, doubt=doubt))


def _period_of(context: list[Measure], label: Measure) -> str:
    if not any(each.is_cap for each in (label, *context)):
        return ""
    return next((each.per for each in context if each.per), "")


def _unit(figure: Figure, own: Measure, label: Measure) -> str:
    if figure.is_share:
        return ""
    if figure.is_money or label.unit == MONEY:
        return MONEY
    if figure.unit.starts_with("tokens", "runs"):
        return own.unit
    names_another_unit = bool(figure.unit) and not figure.unit.starts_with("cap detail", "cap")
    if label.unit:
        if names_another_unit and own.per and not figure.is_scaled:
            return ""
        return label.unit
    is_large = figure.value is None or figure.value >= _FEWEST_TOKENS
    is_bare = not label.has_other_words and (figure.is_scaled or not names_another_unit)
    if is_large and is_bare and figure.value is not None:
        return TOKENS
    return ""


def _unit_in_sentence(figure: Figure, measure: Measure) -> str:
    if figure.is_money or measure.is_something_else:
        return ""
    if figure.unit.starts_with("runs"):
        return RUNS
    is_large = (figure.value or 0) >= _FEWEST_TOKENS
    is_tokens = measure.unit == TOKENS or (figure.is_scaled and not figure.unit)
    if is_large and is_tokens:
        return TOKENS
    return ""


def _level_of(figure: Figure) -> Level | None:
    """As in `50k (L1) / 200k (L2)` and `L1: 50k, L2: 200k`."""
    before = re.search(r"\bl([0-3]) ?[:=]? ?$", figure.before)
    if before:
        return Level(f"L{before[1]}")
    after = levels_named(figure.after[:3].split(",;")[0])
    if not after:
        return None
    return after[0]


def _is_in_remark(figures: list[Figure]) -> bool:
    """Whether the last one stands in brackets, or in a later sentence."""
    before = "".join(figure.before for figure in figures[1:])
    return before.count("(") > before.count(")") or any(mark in before for mark in (". ", "—"))


def _spells_a_number(value: Words) -> bool:
    scales = value.lexicon.family("scale")
    times = value.lexicon.family("time")
    for word in value.all[:2]:
        meaning = times.meanings.get((word,), "")
        if meaning[:1].isdigit() or meaning == "once" or (len(word) > 2 and word in scales.longest):
            return True
    return False


def _complaint(field: Field, advice: str) -> str:
    return (
        f"cannot read {plain(field.name)[:60]!r}, {plain(field.value)[:60]!r}, as a cap: {advice}"
    )
