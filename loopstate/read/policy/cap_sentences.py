"""Caps in sentences: "Keep it under 200k tokens a day." One counts if no label states a cap."""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Rank
from loopstate.read.page import Page
from loopstate.read.policy.cap_labels import (
    FEWEST_TOKENS,
    RUNS,
    TOKENS,
    Cap,
    Measure,
    Measures,
    period_of,
)
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values.figures import Figure, figures_in

_LONGEST_ENTRY = 6  # words


def caps_in_sentences(page: Page, measures: Measures, line: Line) -> list[Cap]:
    is_history = any(re.search(r"\d{4}-\d\d", heading.text) for heading in line.headings)
    if is_history or not line.words.has("cap", "tokens", "runs"):
        return []
    caps = []
    for clause in re.split(r"[;；，。]|[.,] ", plain(line.text)):
        words = line.lexicon.words(clause)
        if not words.has("proviso") and any(word[0].isdigit() for word in words.all):
            caps.append(_cap_in_clause(page, measures, line, clause))
    return [cap for cap in caps if cap]


def _cap_in_clause(page: Page, measures: Measures, line: Line, clause: str) -> Cap | None:
    measure = measures.of(clause)
    above = measures.above(line)
    # Only a short item borrows "daily" or "limit" from the label above its list.
    borrowed = []
    if line.is_item and not line.key and len(line.words) <= _LONGEST_ENTRY:
        borrowed = above[:1]
    per = period_of(measure, borrowed)
    is_cap = measure.is_cap or any(each.is_cap and each.per for each in borrowed)
    figure = _only_figure(clause, line)
    if not (is_cap and per and figure) or measure.is_estimate:
        return None
    unit = _unit(figure, measure)
    if not unit:
        return None
    loop = measure.loop or page.subjects.of(line) or EVERY_LOOP
    statement = page.says("", figure.value, line, loop, Rank.HINT)
    if measure.is_shared and not measure.is_for_each:
        statement.loop = None
    elif loop == EVERY_LOOP:
        statement.level = next((each.level for each in (measure, *above) if each.level), None)
    return Cap(unit, per, statement)


def _only_figure(clause: str, line: Line) -> Figure | None:
    """If it is exact, and there is no other but for percentages."""
    figures = [each for each in figures_in(clause, line.lexicon) if not each.is_share]
    if len(figures) != 1 or figures[0].value is None or figures[0].is_rough:
        return None
    return figures[0]


def _unit(figure: Figure, measure: Measure) -> str:
    if figure.is_money or measure.is_something_else:
        return ""
    if figure.unit.starts_with("runs"):
        return RUNS
    is_large = (figure.value or 0) >= FEWEST_TOKENS
    is_tokens = measure.unit == TOKENS or (figure.is_scaled and not figure.unit)
    if is_large and is_tokens:
        return TOKENS
    return ""
