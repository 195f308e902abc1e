"""Which figures in a labelled value are caps, of what, and for how long."""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.statements import Rank, Statement
from loopstate.model.terms import Level
from loopstate.read.page import Page
from loopstate.read.policy.cap_labels import (
    FEWEST_TOKENS,
    MONEY,
    RUNS,
    TOKENS,
    Measure,
    Measures,
    WrittenCap,
)
from loopstate.read.syntax.fields import Field
from loopstate.read.syntax.inline import plain
from loopstate.read.values.figures import Figure, figures_in
from loopstate.read.values.levels import levels_named

_BETWEEN_RIVALS = ("×", "x", "", "/", "or", "→", "->")  # of `96 × 50k` and `90k → 40k`


def caps_in_value(
    page: Page, measures: Measures, field: Field, label: Measure, blank: Statement, per: str
) -> list[WrittenCap]:
    """Read a value such as `1M/day, 2M/month`.

    `blank` says whom the caps are for, and `per` is the period that the label gives.
    """
    lexicon = field.line.lexicon
    figures = [each for each in figures_in(field.whole_value, lexicon) if not each.starts_a_range]
    loop, _ = page.subjects.take_name(lexicon.label(field.whole_value))
    if any(loop or each.before.strip(" kmb") in _BETWEEN_RIVALS for each in figures[1:]):
        return []
    caps = []
    for figure in figures:
        own = measures.of(str(figure.unit[:5]))
        level = _level_of(figure) if len(figures) > 1 else None
        period = own.per or per
        if figure is not figures[0]:
            lead = measures.of(
                re.split(r"[,;(—，；（]|\. | and | or |^[^,;(，（]*$", figure.before)[-1]
            )
            period = own.per or lead.per or period  # `1M, monthly: 2M`
            is_marked = own.per or lead.per or level or (own.unit and "(" not in figure.before)
            if not is_marked or figure.is_rough or lead.strange_words or own.strange_words:
                continue
        is_a_forecast = own.is_estimate or (figure.is_rough and not label.is_cap)
        cap = WrittenCap(_unit(figure, own, label), period, _for_whom(blank, figure, loop, level))
        if cap.key and not (is_a_forecast or own.is_something_else):
            cap.statement.value = _value(page, field, label, figure, cap.unit)
            caps.append(cap)
    return [cap for cap in caps if cap.statement.value is not None]


def _for_whom(blank: Statement, figure: Figure, loop: str | None, level: Level | None) -> Statement:
    """Narrow or widen a cap by the words in its value: `for Weeder`, `across all loops`."""
    statement = blank.but(level=level or blank.level)
    is_shared = figure.after.has("shared") and figure.after.has("loops")
    if blank.loop == EVERY_LOOP and (loop or is_shared) and not figure.after.has("each"):
        statement.loop, statement.rank = loop, Rank.STATED
    return statement


def _value(page: Page, field: Field, label: Measure, figure: Figure, unit: str) -> float | None:
    if unit == MONEY:
        is_dollars = figure.is_dollars or (label.says_dollars and not figure.is_money)
        return figure.amount if is_dollars else None
    if figure.value is not None:
        return figure.value if figure.is_scaled else figure.value * label.scale
    name, value = plain(field.name), plain(field.value)
    if " " not in value:  # `1OOk` was meant as a cap, so going on without it is a wrong "run"
        advice = "write a number such as 100k, or —"
        message = f"cannot read {name[:60]!r}, {value[:60]!r}, as a cap: {advice}"
        page.document.report("bad-value", field.line.number, message, blocks=True)
    return None


def _unit(figure: Figure, own: Measure, label: Measure) -> str:
    """Say what a figure counts, or "" if that is nothing that a cap limits."""
    if figure.is_share:
        return ""
    if figure.is_money or label.unit == MONEY:
        return MONEY
    if figure.unit.starts_with(TOKENS, RUNS):
        return own.unit
    counts_something_else = own.strange_words and not figure.is_scaled
    if label.unit:
        return "" if counts_something_else and own.per else label.unit
    is_large = (figure.value or 0) >= FEWEST_TOKENS
    return TOKENS if is_large and not (label.has_other_words or counts_something_else) else ""


def _level_of(figure: Figure) -> Level | None:
    """Find the level that a figure is for, as in `50k (L1) / 200k (L2)` and `L1: 50k, L2: 200k`."""
    before = re.search(r"\bl([0-3]) ?[:=]? ?$", figure.before)
    if before:
        return Level(f"L{before[1]}")
    return next(iter(levels_named(figure.after[:3].split(",;")[0])), None)
