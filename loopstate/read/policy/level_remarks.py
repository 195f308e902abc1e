"""Levels that stand outside a loop's fields: a default for all loops, or a sentence."""

from __future__ import annotations

from collections.abc import Iterator

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.statements import Rank, Statement
from loopstate.model.terms import Level
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.lines import Line
from loopstate.read.values import levels

_SMALL_WORDS = (
    "all", "loop", "filler", "copula", "execute", "level", "reports only", "key phase",
    "conjunction",
)  # fmt: skip


def stated_levels(page: Page) -> Iterator[Statement]:
    for field in page.fields:
        default = _default_in(page, field)
        if default:
            yield page.says("level", default, field.line, EVERY_LOOP, Rank.HINT)
    for line in page.lines:
        is_prose = not (line.is_code or line.in_table or line.is_heading or line.parent)
        if is_prose and (levels.levels_named(line.words) or line.words.has("reports only")):
            for sentence in line.words.split(".;。"):
                yield from _in_sentence(page, line, sentence)


def _default_in(page: Page, field: Field) -> Level | None:
    """Read a default level. `Current level: L1` is for the loops that have none of their own."""
    is_general = field.is_key("key level", "key phase") and not field.loop
    if not is_general or field.form == Form.CELL or field.line.is_code or page.subject(field):
        return None
    if field.line.headings and not field.label.has("live", "loop"):
        return None  # it may be that of a plan or a role
    if levels.starts_with_level(field.words):
        return levels.levels_named(field.words)[0]
    if field.words.is_a("reports only") and field.is_exactly("key level", "key phase"):
        return Level.L1
    return None


def _in_sentence(page: Page, line: Line, sentence: Words) -> Iterator[Statement]:
    """Read a level from a sentence.

    For example: `All loops are L1 for now`, `Weeder is report-only`, or just `Report only`.
    """
    clause = sentence.split(",(—–")[0]
    time_limit = clause.first("since")
    if time_limit:
        clause = clause[: time_limit.first]
    named, rest = page.subjects.take_names(levels.without_levels(clause))
    if rest and not rest.made_of(*_SMALL_WORDS):
        return
    level = next(iter(levels.levels_named(clause)), None) or levels.level_in(clause)
    if level is None:
        return
    has_verb = rest.has("copula", "execute")
    section = page.subjects.of(line)
    if has_verb and rest.has("all", "loop") and not (named or section):
        yield page.says("level", level, line, EVERY_LOOP, Rank.HINT)
    elif level > Level.L1 or line.is_wrapped or line.lead or line.ends_with_colon:
        return  # what is said in passing never lets a loop act
    elif named and has_verb:
        yield from (page.says("level", level, line, loop) for loop in named)
    elif section and not named:
        yield page.says("level", level, line, section, Rank.HINT)
