"""Pauses that are no fields: `loop-pause-all` alone on a line, or a list of paused loops."""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Edit
from loopstate.model.statements import Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.notes.pause_keys import is_for_all, is_switch_key
from loopstate.read.notes.pause_page import PausePage
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.values.switches import PART_MARKS, lasts_until_further_notice, truth

# Word processors and models also write hyphens as U+2010 and U+2011.
_FLAG_WORD = r"[^\w|]*+(\w+(?:[-_\u2010\u2011]\w+)+|(?i:loop pause all))[*_`.!]*+ *+(.*)"

_SUBJECT = ("loop", "all", "filler", "conjunction")  # what may stand beside the loops' names


def of_line(page: PausePage, line: Line) -> list[Statement]:
    if line.kind == Kind.YAML:  # `paused: [weeder]`
        return [each for item in line.children for each in _of_listed_loop(page, item, line)]
    if line.in_table:
        return []
    match = None
    if not line.value and not line.is_heading:
        match = re.fullmatch(_FLAG_WORD, line.text)
    if match:
        loop = _stopped_by(page, line.lexicon.words(match[1]))
        if loop:
            return _of_flag_word(page, line, loop, word=match[1], rest=match[2])
    listed = _of_listed_loop(page, line, line.parent, line.lead, line.heading)
    return listed or of_sentence(page, line)


def _stopped_by(page: PausePage, word: Words) -> str | None:
    """Find whom `loop-pause-all`, or the policy's own word for it, stops."""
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
    """Tell whether the rest of a flag's line says that it is on, or why.

    An explanation of the flag does not count.
    """
    if rest == ":":
        return not (line.children or line.next)
    if truth(remark.without("filler")) and remark.starts_with("filler", "true"):
        return True
    if remark.has("pause", "instruction", "negator", "false", "available") or line.under("pause"):
        return False
    if remark.starts_with("reason"):
        return not remark.starts_with("filler")  # "for emergencies" explains it
    return rest[0] in "—–-(" and not remark.has("condition")


def _of_listed_loop(page: PausePage, item: Line, *titles: Line | None) -> list[Statement]:
    """Read the pause of a loop whose name stands under "Paused loops"."""
    labels = [title.label for title in titles if title and title.label.has("stopped")]
    is_listed = item.is_item and any(each.made_of("stopped", "loop", "filler") for each in labels)
    loop = page.subjects.named(item.pair[0] or item.text) if is_listed else None
    if loop is None or page.scope is None or page.is_conditional(item):
        return []
    return [page.ask_for_a_flag(item, loop)]


def of_sentence(page: PausePage, line: Line) -> list[Statement]:
    """Doubt a sentence that says no more than that loops are paused, and until when.

    In "Weeder is paused until Monday (flaky)", "is paused" is the verdict, "until Monday" the
    reason, and "flaky" a later part.
    """
    if page.scope is None or line.is_wrapped or line.parent or line.is_code or line.ends_with_colon:
        return []
    if not line.words.has("stopped", "pause", "do not run", "kill switch"):
        return []
    is_a_notice = line.key.is_a("notice")  # "Note: all loops are paused"
    if line.key and not (is_a_notice or (page.is_policy and page.subjects.named(line.pair[0]))):
        return []
    words = line.lexicon.words(line.value) if is_a_notice else line.words
    head, *later = words.split(PART_MARKS)
    if later and page.subjects.take_names(head)[1].without("loop", "key status").all == ():
        head = words[: len(head) + len(later.pop(0))]  # "Weeder (paused)"
    start = head.first("reason")
    reason = head[start.first if start else len(head) :]
    named, verdict = page.subjects.take_names(head[: len(head) - len(reason)])
    names_all = any(part.has("loop") and part.made_of("all", "loop") for part in later)
    names_whom = bool(named) or verdict.has("loop", "all") or names_all
    is_stopped = verdict.ends_with("stopped") and verdict.made_of(
        "stopped", "copula", "key status", *_SUBJECT
    )
    if is_stopped and not verdict.has("past"):
        is_plain = names_whom and not page.is_policy
        is_meant = is_plain or (
            (names_whom or _needs_no_subject(line, verdict)) and _is_now(page, line, reason, later)
        )
    else:
        is_meant = _orders_a_stop(page, line, verdict, named) and _is_now(page, line, reason, later)
    section = page.subjects.of(line.headings[0]) if line.headings else None
    is_noted = (
        line.headings and line.headings[0].label.is_a("notice") and (named or is_for_all(verdict))
    )
    if not (is_meant and (page.is_general(line) or section or is_noted)):
        return []
    loops = named or [EVERY_LOOP if is_for_all(verdict) else section or page.scope]
    return [page.ask_for_a_flag(line, loop) for loop in loops]


def _orders_a_stop(page: PausePage, line: Line, verdict: Words, named: list[str]) -> bool:
    """Tell whether it is like "Pause all loops", "Do not run Weeder" or "The kill switch is on"."""
    if page.is_policy or line.is_heading:
        return page.is_policy and bool(named) and verdict.is_a("do not run")
    if verdict.has("kill switch") and not verdict.has("all"):
        is_plain = verdict.made_of("kill switch", "true", "copula", "filler")
        return is_plain and verdict.ends_with("true") and not verdict.has("past")
    has_subject = named or verdict.has("loop", "all") or plain(line.text).isupper()
    is_plain = verdict.made_of("please", "pause", "do not run", "any", *_SUBJECT)
    is_a_task = line.is_item and not line.checked
    return bool(has_subject) and is_plain and verdict.has("pause", "do not run") and not is_a_task


def _is_now(page: PausePage, line: Line, reason: Words, later: list[Words]) -> bool:
    """Tell whether it holds now. In a policy, "…until main is green" is a rule."""
    has_a_condition = any(part.has("condition", "instruction") for part in later)
    if has_a_condition or page.is_conditional(line) or not lasts_until_further_notice(reason):
        return False
    follows_a_cause = line.previous is not None and not line.previous.words.is_a("notice")
    waits = page.subjects.take_name(reason)[0] or reason.has("resume", "approval", "main", "ci")
    is_a_rule = follows_a_cause or waits or line.under("pause", "switch", "rules", "condition")
    return not (page.is_policy and is_a_rule)


def _needs_no_subject(line: Line, verdict: Words) -> bool:
    """Tell whether a lone "Paused" is about the loop, and is no entry of a list or title of one."""
    if line.is_heading or (line.is_item and not (line.checked or plain(line.text).isupper())):
        return line.is_title
    return plain(line.text).isupper() or verdict.has("pause key")
