"""Caps in plain sentences: "Keep it under 200k tokens a day." One counts if no label states a cap.

One with a condition, a hedge or several unknown words is left to the second pass.
"""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.statements import Rank
from loopstate.read.page import Page
from loopstate.read.policy.cap_labels import (
    FEWEST_TOKENS,
    MONEY,
    RARER_PERIODS,
    RUNS,
    TOKENS,
    Measure,
    Measures,
    WrittenCap,
)
from loopstate.read.syntax.inline import not_struck_out, plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values.figures import Figure, figures_in, in_digits

_PLAIN = 2  # words at most, in a plain clause, that say nothing about a cap
_BETWEEN_CAPS = r"、|[,，](?!\d)| \((?=\$?\d)| (?:and|or|und|y|et|e) "


def caps_in_sentences(page: Page, measures: Measures, line: Line, text: str) -> list[WrittenCap]:
    is_about_spending = "$" in text or line.lexicon.words(text).has("cap", TOKENS, RUNS, MONEY)
    if not is_about_spending or line.is_in_a_dated_entry:
        return []
    caps = []
    for sentence in re.split(r"[;；。]|\. ", plain(not_struck_out(text))):
        if not line.key:  # in a cadence, "at most once a day" is no cap
            sentence = in_digits(sentence, line.lexicon)
        if re.search(r"\d", sentence) and _sets_a_limit(measures, line, measures.of(sentence)):
            caps += _in_sentence(page, measures, line, sentence)
    return caps


def _sets_a_limit(measures: Measures, line: Line, sentence: Measure) -> bool:
    words = sentence.words
    if words.has("proviso", "past"):
        return False
    if sentence.is_cap or (words.has("negator") and words.has("more than")):
        return True
    is_an_entry = line.is_item and not line.key and not sentence.strange_words
    return is_an_entry and any(above.is_cap for above in measures.above(line)[:1])


def _in_sentence(page: Page, measures: Measures, line: Line, sentence: str) -> list[WrittenCap]:
    """Read "4 runs and 200k tokens a day", and "1M tokens a day, 2M a month"."""
    whole = measures.of(sentence)
    above = measures.above(line)
    named, _ = page.subjects.take_names(line.lexicon.words(sentence))
    if len(named) > 1:
        return []
    blank = page.says("", None, line, whole.loop or page.subjects.of(line) or EVERY_LOOP, Rank.HINT)
    if whole.is_shared and not whole.is_for_each:
        blank.loop = None
    elif blank.loop == EVERY_LOOP:
        blank.level = next((each.level for each in (whole, *above) if each.level), None)
    speaks_of_one = whole.is_for_each or (whole.words.has("loop") and not whole.words.has("loops"))
    period = whole.per or next((each.period_below for each in above[:1] if line.is_item), "")
    caps: list[WrittenCap] = []
    for clause in re.split(_BETWEEN_CAPS, sentence):
        measure = measures.of(clause)
        if measure.words.has("estimate"):
            break
        figures = [each for each in figures_in(clause, line.lexicon) if not each.is_share]
        most = 0 if measure.per in RARER_PERIODS else _PLAIN  # "the weekly report" is a name
        if len(figures) != 1 or measure.strange_words > most or measure.is_something_else:
            continue
        unit = _unit(figures[0], measure, caps[-1].unit if caps else "")
        value = figures[0].amount if unit == MONEY else figures[0].value
        if unit and value is not None and not figures[0].is_rough:
            statement = blank.but(value=value)
            caps.append(WrittenCap(unit, measure.per or period, statement, not speaks_of_one))
    return [cap for cap in caps if cap.key]


def _unit(figure: Figure, clause: Measure, unit_before: str) -> str:
    if figure.is_money:
        return MONEY if figure.is_dollars else ""
    counts_runs = figure.unit.starts_with("times") and clause.words.has("execute")
    if figure.unit.starts_with(RUNS) or (counts_runs and not clause.strange_words):
        return RUNS
    is_bare = not (clause.strange_words or clause.unit)
    if (figure.value or 0) >= FEWEST_TOKENS:
        return TOKENS if clause.unit == TOKENS or (figure.is_scaled and is_bare) else ""
    return RUNS if unit_before == RUNS and is_bare else ""
