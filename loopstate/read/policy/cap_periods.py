"""Caps for an hour, a week or a month. The gate counts by the day, so each is only a doubt."""

from __future__ import annotations

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.statements import Rank
from loopstate.read.page import Page
from loopstate.read.policy.cap_labels import PER_DAY, Measure, Measures, WrittenCap
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values.figures import figures_in

_ADVICE = "only a cap for a day or a run binds; write one such as `Max tokens/day: 100k`"


def caps_for_other_periods(page: Page, measures: Measures) -> list[WrittenCap]:
    """They rank lowest, so any daily cap of the same loop settles them."""
    caps = []
    for line, loop, text in _texts(page):
        measure = measures.of(text)
        if _is_a_cap_for_another_period(measure) and figures_in(text, line.lexicon):
            owner = page.subjects.named(loop or "") or measure.loop or page.subjects.of(line)
            statement = page.says("", None, line, owner or EVERY_LOOP, Rank.HINT)
            statement.doubt = f"{text[:80]!r} limits nothing: {_ADVICE}"
            caps.append(WrittenCap(measure.unit, PER_DAY, statement))
    return caps


def _texts(page: Page) -> list[tuple[Line, str | None, str]]:
    """Each line with a digit, and each such cell with its column's header and its row's loop."""
    texts: list[tuple[Line, str | None, str]] = []
    for field in page.fields:
        if field.table:
            texts.append((field.line, field.loop, plain(f"{field.name}: {field.value}")))
    for line in page.lines:
        if not (line.in_table or line.is_code or line.is_heading):
            texts.append((line, None, plain(line.text)))
    return [each for each in texts if any(character.isdigit() for character in each[2])]


def _is_a_cap_for_another_period(measure: Measure) -> bool:
    is_a_cap = measure.is_cap and bool(measure.unit) and not measure.is_estimate
    has_the_period = measure.words.has("other period") and not measure.per
    return is_a_cap and has_the_period and not measure.strange_words
