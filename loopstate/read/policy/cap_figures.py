"""Which figures in a labelled value are caps, of what, and for how long."""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.statements import Rank, Statement
from loopstate.model.terms import Level
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.policy.cap_labels import (
    FEWEST_TOKENS,
    MONEY,
    PER_DAY,
    PER_RUN,
    RARER_PERIODS,
    RUNS,
    TOKENS,
    Measure,
    Measures,
    WrittenCap,
)
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import plain
from loopstate.read.values.figures import Figure, figures_in
from loopstate.read.values.levels import levels_named

_ADVICE = "write a number such as 100k, or —"
_NO_UNITS = ("cap detail", "cap", *RARER_PERIODS)


class FigureReader:
    """A reader of one value.

    `blank` is a statement with no value, that says whom its caps are for.
    """

    def __init__(
        self,
        page: Page,
        measures: Measures,
        field: Field,
        label: Measure,
        blank: Statement,
        above: list[Measure],
    ) -> None:
        self._page = page
        self._measures = measures
        self._field = field
        self._label = label
        self._blank = blank
        self._above = above
        self._figures = figures_in(field.whole_value, field.line.lexicon)
        self._doubted: list[WrittenCap] = []
        self._taken: dict[tuple[str, str, Level | None, str | None], WrittenCap] = {}

    def caps(self, per: str) -> list[WrittenCap]:
        """Read the value's caps. `per` is the period that the label gives, or one above it."""
        unit = self._label.unit
        if not self._figures and unit and per and _spells_a_number(self._field.words):
            self._doubt(unit, per, "write it in digits, such as 100k")
        for index in range(len(self._figures)):
            self._read_figure(index, per)
        return [*self._doubted, *self._taken.values()]

    def _read_figure(self, index: int, labels_period: str) -> None:
        label = self._label
        figure = self._figures[index]
        own = self._measures.of(str(figure.unit[:5]))  # of the words after it
        unit = _unit(figure, own, label)
        if not unit or own.is_something_else or self._is_a_forecast(figure, own):
            return
        is_first = index == 0
        per = own.per
        if not is_first:
            lead = self._measures.of(_lead_in(figure))
            per = per or lead.per  # `1M, monthly: 2M`
            if not self._is_a_further_cap(index, per, lead, own):
                return
        if is_first or not own.unit or label.per:
            per = per or labels_period
        if per in RARER_PERIODS and self._stands_among_costs():
            return
        if per and self._is_that_cap(unit, per):
            self._take(figure, unit, per)
        elif not per and is_first and self._lacks_only_a_period(unit):
            advice = "for how long? Add /run, /day, /week or /month to its label"
            self._doubt(unit, PER_DAY, advice)

    def _is_a_further_cap(self, index: int, per: str, lead: Measure, own: Measure) -> bool:
        """Judge a figure after the first: `1M/day (2M/month)`, but not `$2, about $60/month`."""
        is_in_remark = _is_in_remark(self._figures[: index + 1])
        if per not in RARER_PERIODS:
            return not is_in_remark
        if self._figures[index].is_rough or lead.is_estimate or lead.is_something_else:
            return False
        return not (is_in_remark and (lead.strange_words or own.strange_words))

    def _stands_among_costs(self) -> bool:
        """Tell whether a label with no "max" only projects costs, as `Tokens/month` often does."""
        around = self._above[:1]
        if self._field.table:
            around = around + [self._measures.of(cell) for cell in self._field.table.header.cells]
        if any(each.is_cap for each in (self._label, *around) if not each.is_estimate):
            return False
        return any(each.is_estimate or each.words.has("costs") for each in around)

    def _lacks_only_a_period(self, unit: str) -> bool:
        """Tell whether the value is a cap but for its period: `Max tokens: 40k`, `Budget: $5`."""
        label = self._label
        if label.unit in (TOKENS, RUNS):
            return label.is_cap
        figure = self._figures[0]
        is_an_amount = figure.is_scaled or figure.is_money or bool(figure.after)
        is_only_that = len(self._figures) == 1 and is_an_amount and not figure.after.without(unit)
        return label.is_cap and not label.has_other_words and is_only_that

    def _is_a_forecast(self, figure: Figure, own: Measure) -> bool:
        if own.is_estimate or (figure.is_rough and not self._label.is_cap):
            return True
        return self._label.is_only_a_subject and self._field.words.has("estimate")

    def _is_that_cap(self, unit: str, per: str) -> bool:
        """Tell whether the label means the cap of this unit and period.

        `Max long runs/day` beside `Max runs/day` is narrower, and one run's size is no cap.
        """
        form = self._field.form
        header = []
        if self._field.table:
            header = self._field.table.header.cells
        if per == PER_RUN and not self._label.is_cap:
            return form == Form.ROW and self._measures.of(" ".join(header[:2])).is_cap
        if not self._label.has_other_words or unit != RUNS:
            return True
        if form != Form.CELL or not header:
            return False
        columns = [self._measures.of(cell) for cell in header]
        return not any(each.unit == RUNS and not each.has_other_words for each in columns)

    def _take(self, figure: Figure, unit: str, per: str) -> None:
        level = None
        if len(self._figures) > 1:
            level = _level_of(figure)
        loop = self._loop_of(figure)
        key = (unit, per, level, loop)
        blank = self._blank.but(level=level or self._blank.level)
        if loop:
            blank = blank.but(loop=loop, rank=Rank.STATED)
        elif blank.loop == EVERY_LOOP and self._is_for_all_loops(figure):
            blank = blank.but(loop=None, rank=Rank.STATED)
        if key in self._taken:
            self._add_second_figure(self._taken[key], figure)
        elif unit == MONEY:
            if self._limits_money():
                self._taken[key] = WrittenCap(unit, per, self._in_dollars(figure, blank))
        elif figure.value is None:
            self._report_garbled(unit, per)
        elif figure.is_scaled:
            self._taken[key] = WrittenCap(unit, per, blank.but(value=figure.value))
        else:
            self._taken[key] = WrittenCap(
                unit, per, blank.but(value=figure.value * self._label.scale)
            )

    def _limits_money(self) -> bool:
        """Tell whether an amount of money is a limit.

        `Cost: $5` more often reports a cost, unless it stands under "Daily limits".
        """
        label = self._label
        if label.is_cap or label.is_only_a_subject:
            return True
        is_plain = label.unit == MONEY and not label.has_other_words and self._field.table is None
        return is_plain and any(each.is_cap and each.per for each in self._above[:1])

    def _is_for_all_loops(self, figure: Figure) -> bool:
        """Tell whether the words after a figure share it out, as `50 across all loops` does."""
        after = figure.after if figure is self._figures[-1] else figure.unit
        return after.has("shared") and after.has("loops") and not after.has("each")

    def _loop_of(self, figure: Figure) -> str | None:
        """Find the loop that a figure is for.

        For example: `Weeder 100k, Mower 50k` and `100k for Weeder`.
        """
        if self._blank.loop != EVERY_LOOP:
            return None
        subjects = self._page.subjects
        if subjects.named(self._figures[0].before):
            return subjects.named(re.split(r"[,;]| and ", figure.before)[-1])
        loop, rest = subjects.take_name(figure.after.split(",;")[0])
        if rest.without("filler", "conjunction", TOKENS, RUNS):
            return None
        return loop

    def _in_dollars(self, figure: Figure, blank: Statement) -> Statement:
        is_dollars = figure.is_dollars or (self._label.says_dollars and not figure.is_money)
        if is_dollars and figure.amount is not None:
            return blank.but(value=figure.amount)
        return self._in_doubt(blank, "write it in dollars, such as $2, or in tokens")

    def _add_second_figure(self, cap: WrittenCap, figure: Figure) -> None:
        if cap.unit == MONEY:
            return
        first = cap.statement.value
        between = figure.before.strip(" kmb")
        is_a_product = between in ("×", "x", "") or "*" in self._field.value.replace("**", "")
        if between in ("-", "–", "—", "~", "to") and figure.value is not None:
            cap.statement.value = max(first or 0, figure.value)  # the top of a range
        elif is_a_product:
            cap.statement = self._in_doubt(cap.statement.but(value=None), _ADVICE)
        elif between in ("/", "or", "→", "->") and figure.value is not None:
            lower = cap.statement.but(value=min(first or figure.value, figure.value))
            cap.statement = self._in_doubt(lower, "it has two figures; keep one")

    def _report_garbled(self, unit: str, per: str) -> None:
        has_a_key = WrittenCap(unit, per, self._blank).key is not None
        if len(plain(self._field.value).split()) > 1 or (per in RARER_PERIODS and not has_a_key):
            self._doubt(unit, per, _ADVICE)
            return
        # It was meant as a cap, so going on without it would be a wrong "run".
        line = self._field.line.number
        self._page.document.report("bad-value", line, self._complaint(_ADVICE), blocks=True)

    def _doubt(self, unit: str, per: str, advice: str) -> None:
        self._doubted.append(WrittenCap(unit, per, self._in_doubt(self._blank, advice)))

    def _in_doubt(self, statement: Statement, advice: str) -> Statement:
        return statement.but(rank=Rank.DOUBTED, doubt=self._complaint(advice))

    def _complaint(self, advice: str) -> str:
        name, value = plain(self._field.name), plain(self._field.value)
        return f"cannot read {name[:60]!r}, {value[:60]!r}, as a cap: {advice}"


def _unit(figure: Figure, own: Measure, label: Measure) -> str:
    """Say what a figure counts, or "" if that is nothing that a cap limits."""
    if figure.is_share:
        return ""
    if figure.is_money or label.unit == MONEY:
        return MONEY
    if figure.unit.starts_with("tokens", "runs"):
        return own.unit
    names_another_unit = bool(figure.unit) and not figure.unit.starts_with(*_NO_UNITS)
    if label.unit:
        if names_another_unit and own.per and not figure.is_scaled:
            return ""
        return label.unit
    is_large = figure.value is not None and figure.value >= FEWEST_TOKENS
    is_bare = not label.has_other_words and (figure.is_scaled or not names_another_unit)
    if is_large and is_bare:
        return TOKENS
    return ""


def _level_of(figure: Figure) -> Level | None:
    """Find the level that a figure is for, as in `50k (L1) / 200k (L2)` and `L1: 50k, L2: 200k`."""
    before = re.search(r"\bl([0-3]) ?[:=]? ?$", figure.before)
    if before:
        return Level(f"L{before[1]}")
    after = levels_named(figure.after[:3].split(",;")[0])
    if not after:
        return None
    return after[0]


def _lead_in(figure: Figure) -> str:
    """Find the words that lead up to a later figure, from the last mark or "and" before it."""
    parts = re.split(r"[,;(—，；（]|\. | and | or ", figure.before)
    return parts[-1].rstrip("$ ") if len(parts) > 1 else ""


def _is_in_remark(figures: list[Figure]) -> bool:
    """Tell whether the last figure stands in brackets, or in a later sentence."""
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
