"""Pauses that are no fields: `loop-pause-all` alone on a line, or a list of paused loops."""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Edit
from loopstate.model.statements import Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.notes.pause_keys import is_switch_key
from loopstate.read.notes.pause_page import PausePage
from loopstate.read.notes.pause_sentences import of_sentence
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.values.switches import truth

# Word processors and models also write hyphens as U+2010 and U+2011.
_FLAG_WORD = r"[^\w|]*+(\w+(?:[-_\u2010\u2011]\w+)+|(?i:loop pause all))[*_`.!]*+ *+(.*)"


def of_line(page: PausePage, line: Line) -> list[Statement]:
    if line.kind == Kind.YAML:
        return _of_yaml_list(page, line)
    if line.in_table:
        return []
    match = None
    if not line.value and not line.is_heading:
        match = re.fullmatch(_FLAG_WORD, line.text)
    if match:
        loop = _stopped_by(page, line.lexicon.words(match[1]))
        if loop:
            return _of_flag_word(page, line, loop, word=match[1], rest=match[2])
    return _of_listed_loop(page, line) or of_sentence(page, line)


def _stopped_by(page: PausePage, word: Words) -> str | None:
    """Whom `loop-pause-all`, or the policy's own word for it, stops."""
    if is_switch_key(word) and word.has("all") and (page.scope or word.has("loop")):
        return EVERY_LOOP
    if page.scope is None:
        return None
    return page.own_flags.get((str(word), ""))


def _of_flag_word(page: PausePage, line: Line, loop: str, word: str, rest: str) -> list[Statement]:
    remark = line.lexicon.words(rest)
    is_dated = rest.startswith("(") and remark[:2].has("reason")
    if not rest or rest.startswith("#") or is_dated:
        ends_a_sentence = line.is_wrapped and line.text.endswith(".")
        is_only_named = page.is_policy and (line.is_code or line.is_item)
        if ends_a_sentence or is_only_named:
            return []
        return [page.pause(loop, line, Edit(word, f"{word}: false"))]
    if page.is_policy or line.is_wrapped:
        return []
    if _may_be_thrown(line, rest, remark):
        return [page.doubt(loop, line, f"is {word} on? Write `{word}: true` or `{word}: false`")]
    return []


def _may_be_thrown(line: Line, rest: str, remark: Words) -> bool:
    """Whether the rest of a flag's line says that it is on, or why, and does not explain it."""
    if rest == ":":
        return not (line.children or line.next)
    if truth(remark.without("filler")) and remark.starts_with("filler", "true"):
        return True
    if remark.has("pause", "instruction", "negator", "false", "available") or line.under("pause"):
        return False
    if remark.starts_with("reason"):
        return not remark.starts_with("filler")  # "for emergencies" explains it
    return rest[0] in "—–-(" and not remark.has("condition")


def _of_listed_loop(page: PausePage, line: Line) -> list[Statement]:
    """A loop's name under "Paused loops"."""
    if page.scope is None or not line.is_item or page.is_conditional(line):
        return []
    if not any(_heads_paused_loops(title) for title in (line.parent, line.lead, line.heading)):
        return []
    loop = page.subjects.named(line.pair[0] or line.text)
    if loop is None:
        return []
    return [page.ask_for_a_flag(line, loop)]


def _of_yaml_list(page: PausePage, line: Line) -> list[Statement]:
    """`paused: [weeder]`."""
    if page.scope is None or not _heads_paused_loops(line):
        return []
    found = []
    for item in line.children:
        loop = page.subjects.named(item.text)
        if loop:
            found.append(page.ask_for_a_flag(item, loop))
    return found


def _heads_paused_loops(title: Line | None) -> bool:
    if title is None or not title.label.has("stopped"):
        return False
    return title.label.made_of("stopped", "loop", "filler")
