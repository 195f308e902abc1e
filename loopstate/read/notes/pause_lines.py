"""Pauses that are no fields: `loop-pause-all` alone on a line, or a sentence that says so."""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Edit
from loopstate.model.policy import Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.notes.pause_keys import is_for_all, is_switch_key
from loopstate.read.notes.pause_page import PausePage
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.values.switches import PART_MARKS, truth

_FLAG_WORD = r"[^\w|]*+(\w+(?:[-_]\w+)+|(?i:loop pause all))[*_`.!]*+ *+(.*)"


def of_line(page: PausePage, line: Line) -> Statement | None:
    if line.kind == Kind.YAML or line.in_table or line.key:
        return None
    match = re.fullmatch(_FLAG_WORD, line.text)
    if match and not line.is_heading:
        loop = _stopped_by(page, line.lexicon.words(match[1]))
        if loop:
            return _of_flag_word(page, line, loop, word=match[1], rest=match[2])
    if page.is_policy or line.is_code or page.scope is None:
        return None
    return _of_listed_loop(page, line) or _of_sentence(page, line, page.scope)


def _stopped_by(page: PausePage, word: Words) -> str | None:
    """Whom `loop-pause-all`, or the policy's own word for it, stops."""
    if is_switch_key(word) and word.has("all") and (page.scope or word.has("loop")):
        return EVERY_LOOP
    if page.scope is None:
        return None
    return page.own_flags.get((str(word), ""))


def _of_flag_word(page: PausePage, line: Line, loop: str, word: str, rest: str) -> Statement | None:
    remark = line.lexicon.words(rest)
    is_dated = rest.startswith("(") and remark[:2].has("reason")
    if not rest or rest.startswith("#") or is_dated:
        ends_a_sentence = line.is_wrapped and line.text.endswith(".")
        is_only_named = page.is_policy and (line.is_code or line.is_item)
        if ends_a_sentence or is_only_named:
            return None
        return page.pause(loop, line, Edit(word, f"{word}: false"))
    if page.is_policy or line.is_wrapped:
        return None
    is_said_to_be_on = truth(remark.without("filler")) and remark.starts_with("filler", "true")
    explains = remark.has("pause", "instruction", "negator", "false", "condition", "available")
    has_a_reason = rest[0] in "—–-(" and not explains and not line.under("pause")
    if is_said_to_be_on or has_a_reason:
        return page.doubt(loop, line, f"is {word} on? Write `{word}: true` or `{word}: false`")
    return None


def _of_listed_loop(page: PausePage, line: Line) -> Statement | None:
    """A loop's name under "Paused loops"."""
    if not line.is_item or line.heading is None:
        return None
    title = line.heading.label
    if not (title.has("stopped") and title.made_of("stopped", "loop", "filler")):
        return None
    loop = page.subjects.named(line.text)
    if loop is None:
        return None
    return _ask_for_a_flag(page, line, loop)


def _of_sentence(page: PausePage, line: Line, scope: str) -> Statement | None:
    """`All loops are paused until Monday.`"""
    if line.is_wrapped or line.parent or not line.words.has("stopped"):
        return None
    head, *later = line.words.split(PART_MARKS)
    reason = head.first("reason")
    if reason:
        head = head[: reason.first]
    named, rest = page.subjects.take_name(head)
    if not rest.ends_with("stopped") or rest.has("past") or not page.is_general(line):
        return None
    is_shouted = line.kind == Kind.TEXT and plain(line.text).isupper()
    names_all_afterwards = any(part.made_of("all", "loop") and part.has("loop") for part in later)
    has_subject = named or rest.has("loop", "all") or is_shouted or names_all_afterwards
    if not has_subject or not rest.made_of("stopped", "loop", "all", "filler", "copula"):
        return None
    if is_for_all(rest):
        scope = EVERY_LOOP
    return _ask_for_a_flag(page, line, named or scope)


def _ask_for_a_flag(page: PausePage, line: Line, loop: str) -> Statement:
    flag = f"{loop}-paused"
    if loop == EVERY_LOOP:
        flag = "loop-pause-all"
    return page.doubt(loop, line, f"is this a pause? Write `{flag}: true`, or remove this line")
