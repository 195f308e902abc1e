"""Caps in sentences: "Keep it under 200k tokens a day." One counts if no label states a cap."""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.statements import Rank, Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.policy.cap_labels import (
    FEWEST_TOKENS,
    MONEY,
    OTHER_PERIOD,
    PER_RUN,
    RUNS,
    TOKENS,
    Measure,
    Measures,
    WrittenCap,
    period_of,
)
from loopstate.read.syntax.inline import not_struck_out, plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values.figures import Figure, figures_in, in_digits

_LONGEST_ENTRY = 6  # words
_PLAIN = 2  # words at most, in a plain sentence, that say nothing about a cap
_MOST_PARTS = 8  # of one clause


def caps_in_sentences(page: Page, measures: Measures, lines: list[Line]) -> list[WrittenCap]:
    """Read the caps in some lines of prose.

    `lines` may be one wrapped sentence, or may each be one with no full stop.
    """
    caps = []
    for line in lines:
        caps += _in_text(page, measures, line, line.text)
    if caps or len(lines) < 2:
        return caps
    return _in_text(page, measures, lines[0], " ".join(line.text for line in lines))


def _in_text(page: Page, measures: Measures, line: Line, text: str) -> list[WrittenCap]:
    words = line.lexicon.words(text)
    is_about_spending = "$" in text or words.has("cap", "tokens", "runs", "money")
    if not is_about_spending or any(_is_history(heading) for heading in line.headings):
        return []
    caps: list[WrittenCap] = []
    for sentence in re.split(r"[;；。]|\. ", plain(not_struck_out(text))):
        reader = _SentenceReader(page, measures, line, sentence)
        for clause in re.split(r"、|,(?=[^ -~])|, (?!and )| \((?=\$?\d)", sentence):
            if not line.key:  # in a cadence, "at most once a day" is no cap
                clause = in_digits(clause, line.lexicon)
            caps += reader.caps_in(clause, caps[-1] if caps else None)
    return caps


def _is_history(heading: Line) -> bool:
    """Tell whether a heading opens a dated entry.

    For example: `2026-06-01: tuning`, but not `Budget (as of 2026-06-01)`.
    """
    return re.search(r"\d{4}-\d\d", heading.text) is not None and not heading.label.is_a("costs")


class _SentenceReader:
    def __init__(self, page: Page, measures: Measures, line: Line, sentence: str) -> None:
        self._page = page
        self._measures = measures
        self._line = line
        words = line.lexicon.words(sentence)
        self._orders_a_stop = _orders_a_stop(words)
        opening = words.split(",")[0]  # "Across all loops, …"
        self._opens_with_all = opening.has("loops") and opening.made_of("shared", "loops")

    def caps_in(self, clause: str, last: WrittenCap | None) -> list[WrittenCap]:
        """Read a clause's caps. `last` is the one before it on the line, which it may continue."""
        if not any(character.isdigit() for character in clause):
            return []
        whole = self._measures.of(clause)
        is_a_limit = self._is_a_limit(clause, whole)
        period = period_of(whole, self._borrowed())
        caps: list[WrittenCap] = []
        for part in _parts(clause, self._line):
            found = self._in_part(part, whole, period) if is_a_limit else []
            caps += found or self._continuing(part, caps[-1] if caps else last)
        return caps

    def _continuing(self, part: str, last: WrittenCap | None) -> list[WrittenCap]:
        """Read the `2M a month` of "At most 1M tokens a day, 2M a month" as the same loop's cap."""
        measure = self._measures.of(part)
        figure = _only_figure(part, self._line)
        if last is None or figure is None or measure.per in ("", PER_RUN, last.per):
            return []
        is_bare = not (measure.strange_words or measure.is_estimate or measure.loop)
        if not is_bare or measure.words.has("proviso", "past"):
            return []
        unit = _unit(figure, measure)
        if not (unit or measure.unit or figure.is_money):
            is_large = (figure.value or 0) >= FEWEST_TOKENS
            if figure.value is not None and last.unit == (TOKENS if is_large else RUNS):
                unit = last.unit
        if not unit:
            return []
        statement = last.statement.but(value=figure.amount if unit == MONEY else figure.value)
        if measure.is_shared:
            statement.loop = None
        return [WrittenCap(unit, measure.per, statement, last.may_be_shared)]

    def _is_a_limit(self, clause: str, whole: Measure) -> bool:
        words = self._line.lexicon.words(clause)
        if any(words[span.first : span.stop].is_a("copula") for span in words.find("past")):
            return False  # "The cap was $3 a day"
        if self._forbids_more(words):
            return "%" not in clause and not words.has("estimate")
        if words.has("proviso") or whole.is_estimate:
            return False
        if whole.is_cap:
            return True
        is_an_entry = not whole.strange_words
        above = self._measures.above(self._line)
        if whole.loop and is_an_entry and whole.unit != MONEY and (not above or above[0].is_cap):
            return True  # "Weeder — 200k tokens/day"
        return any(each.is_cap and (each.per or is_an_entry) for each in self._borrowed())

    def _forbids_more(self, words: Words) -> bool:
        """Tell whether some words forbid going past a figure.

        For example: `Never spend more than $5 a day`, `Stop if a run exceeds 50k tokens`.
        """
        more = words.first("more than")
        if more is None or more.stop == len(words) or not words.all[more.stop][0].isdigit():
            return False
        if words.has("proviso"):
            return self._orders_a_stop
        return words[: more.first].has("negator") and not words.has("past")

    def _borrowed(self) -> list[Measure]:
        """List the labels that the line borrows from.

        Only a short item borrows "daily" or "limit" from the label above its list.
        """
        line = self._line
        if line.is_item and not line.key and len(line.words) <= _LONGEST_ENTRY:
            return self._measures.above(line)[:1]
        return []

    def _in_part(self, part: str, whole: Measure, clauses_period: str) -> list[WrittenCap]:
        measure = self._measures.of(part)
        figure = _only_figure(part, self._line)
        per = measure.per or clauses_period
        if figure is None or not per or measure.is_something_else:
            return []
        if per == OTHER_PERIOD:  # the words after the figure may settle it
            per = self._measures.of(str(figure.unit[:3])).per
            per = per or (OTHER_PERIOD if measure.strange_words < _PLAIN else "")
        unit = _unit(figure, measure)
        if not unit or not per:
            return []
        statement = self._blank(measure, whole)
        statement.value = figure.value
        if unit == MONEY:
            statement.value = figure.amount
        named, _ = self._page.subjects.take_names(self._line.lexicon.words(part))
        if len(named) > 1 and statement.loop:
            return [WrittenCap(unit, per, statement.but(loop=loop)) for loop in named]
        return [WrittenCap(unit, per, statement, may_be_shared=_may_be_shared(whole))]

    def _blank(self, measure: Measure, whole: Measure) -> Statement:
        """Make a statement with no value yet, that says whom the cap is for."""
        page, line = self._page, self._line
        loop = measure.loop or whole.loop or page.subjects.of(line) or EVERY_LOOP
        statement = page.says("", None, line, loop, Rank.HINT)
        if (whole.is_shared or self._opens_with_all) and not whole.is_for_each:
            statement.loop = None
        elif loop == EVERY_LOOP:
            nearest_first = (measure, whole, *self._measures.above(line))
            statement.level = next((each.level for each in nearest_first if each.level), None)
        return statement


def _parts(clause: str, line: Line) -> list[str]:
    """Split a clause with several figures, such as "4 runs and 200k tokens a day"."""
    if len(figures_in(clause, line.lexicon)) < 2:
        return [clause]
    words = line.lexicon.words(clause)
    parts = []
    start = 0
    for span in words.find("conjunction", "but")[:_MOST_PARTS]:
        parts.append(clause[start : words.tokens[span.first].start])
        start = words.tokens[span.stop - 1].end
    return [*parts, clause[start:]]


def _orders_a_stop(sentence: Words) -> bool:
    """Tell whether a sentence orders a stop.

    For example: `Stop if…` and `…, pause the loop`, but not `stop spawning agents`.
    """
    if sentence.has("negator"):
        return False
    for part in sentence.split(","):
        condition = part.first("proviso")
        if condition:
            part = part[: condition.first]
        if part.has("pause") and part.made_of("pause", "loop", "all", "filler", "execute"):
            return True
    return False


def _may_be_shared(clause: Measure) -> bool:
    """Tell whether a cap may be for all loops together.

    Only a plain sentence's may: "the loop" and "each loop" speak of one at a time.
    """
    speaks_of_one = clause.words.has("loop") and not clause.words.has("loops")
    return clause.strange_words <= _PLAIN and not (clause.is_for_each or speaks_of_one)


def _only_figure(clause: str, line: Line) -> Figure | None:
    """Return a clause's figure, if it is exact, and there is no other but for percentages."""
    figures = [each for each in figures_in(clause, line.lexicon) if not each.is_share]
    if len(figures) != 1 or figures[0].amount is None or figures[0].is_rough:
        return None
    return figures[0]


def _unit(figure: Figure, measure: Measure) -> str:
    if figure.is_dollars and measure.strange_words <= _PLAIN:  # others more often give prices
        return MONEY
    if figure.is_money or figure.value is None:
        return ""
    if figure.unit.starts_with("runs"):
        return RUNS
    is_about_runs = measure.words.has("execute") and measure.strange_words <= _PLAIN
    if figure.unit.starts_with("times") and is_about_runs:
        return RUNS  # "Run at most twice a day", but not "run the tests"
    is_tokens = measure.unit == TOKENS or (figure.is_scaled and not figure.unit)
    if figure.value >= FEWEST_TOKENS and is_tokens:
        return TOKENS
    return ""
