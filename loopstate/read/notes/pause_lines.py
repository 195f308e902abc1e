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


def _of_listed_loop(page: PausePage, line: Line) -> list[Statement]:
    """Read the pause of a loop whose name stands under "Paused loops"."""
    if page.scope is None or not line.is_item or page.is_conditional(line):
        return []
    if not any(_heads_paused_loops(title) for title in (line.parent, line.lead, line.heading)):
        return []
    loop = page.subjects.named(line.pair[0] or line.text)
    if loop is None:
        return []
    return [page.ask_for_a_flag(line, loop)]


def _of_yaml_list(page: PausePage, line: Line) -> list[Statement]:
    """Read the pauses in a list of YAML: `paused: [weeder]`."""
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


def of_sentence(page: PausePage, line: Line) -> list[Statement]:
    if page.scope is None or line.is_wrapped or line.parent or line.is_code:
        return []
    if not line.words.has("stopped", "pause", "do not run", "kill switch"):
        return []
    is_keyed_by_a_loop = page.is_policy and page.subjects.named(line.pair[0]) is not None
    if line.key and not (line.key.is_a("notice") or is_keyed_by_a_loop):
        return []
    loops = _Sentence(page, line, page.scope).whom_it_stops()
    return [page.ask_for_a_flag(line, loop) for loop in loops]


class _Sentence:
    """A sentence that may announce a pause.

    In "Weeder is paused until Monday (flaky)", Weeder is named and "is paused" is the rest. "Until
    Monday" is the reason, and "flaky" is a later part.
    """

    def __init__(self, page: PausePage, line: Line, scope: str) -> None:
        self._page = page
        self._line = line
        self._scope = scope
        words = line.words
        if line.key.is_a("notice"):  # "Note: all loops are paused"
            words = line.lexicon.words(line.value)
        head, *self._later = words.split(PART_MARKS)
        if self._is_only_a_subject(head) and self._later:  # as in "Weeder (paused)"
            remark = self._later.pop(0)
            head = words[: len(head) + len(remark)]
        self._reason = head[:0]
        reason = head.first("reason")
        if reason:
            head, self._reason = head[: reason.first], head[reason.first :]
        self._named, self._rest = page.subjects.take_names(head)

    def _is_only_a_subject(self, words: Words) -> bool:
        named, rest = self._page.subjects.take_names(words)
        if self._line.is_title:
            rest = rest.without("loop", "key status")
        return not rest and (bool(named) or self._line.is_title)

    def whom_it_stops(self) -> list[str]:
        if not self._is_where_it_counts():
            return []
        if self._page.is_policy:
            bars_a_loop = bool(self._named) and self._rest.is_a("do not run") and not self._reason
            is_a_pause = (self._says_stopped() or bars_a_loop) and self._is_about_the_present()
        else:
            is_a_pause = self._says_stopped() or self._orders_a_stop() or self._throws_the_switch()
        if not is_a_pause:
            return []
        if self._named:
            return self._named
        if is_for_all(self._rest):
            return [EVERY_LOOP]
        return [self._page.subjects.of(self._line) or self._scope]

    def _is_where_it_counts(self) -> bool:
        page, line = self._page, self._line
        if page.is_conditional(line):
            return False
        follows_a_cause = line.previous is not None and not line.previous.words.is_a("notice")
        is_about_pausing = line.under("pause", "switch", "rules", "condition")
        if page.is_policy and (follows_a_cause or is_about_pausing):
            return False  # there it says what a pause does
        if page.is_general(line) or page.subjects.of(line.headings[0]):
            return True
        names_whom = bool(self._named) or is_for_all(self._rest)
        return names_whom and line.headings[0].label.is_a("notice")

    def _says_stopped(self) -> bool:
        """Tell whether it says that its subject is stopped: `All loops are paused until Monday.`"""
        rest = self._rest
        if self._line.is_title:
            rest = rest.without("key status")
        if not rest.ends_with("stopped") or rest.has("past"):
            return False
        if not rest.made_of("stopped", "copula", *_SUBJECT):
            return False
        names_all_afterwards = any(
            part.made_of("all", "loop") and part.has("loop") for part in self._later
        )
        has_subject = bool(self._named) or rest.has("loop", "all") or names_all_afterwards
        return has_subject or self._needs_no_subject()

    def _needs_no_subject(self) -> bool:
        """Tell whether it is a pause even with no subject.

        A lone "Paused" is about the loop, unless it is an entry of a list or heads one.
        """
        line = self._line
        if line.is_heading:
            return line.is_title
        if line.ends_with_colon or (line.children and not self._reason):
            return False
        is_shouted = plain(line.text).isupper()
        if is_shouted and line.kind == Kind.TEXT and not self._page.is_policy:
            return True
        if line.is_item and not (is_shouted or line.checked or line.key):
            return False
        if not (self._rest.has("pause key") and self._is_about_the_present()):
            return False  # "Stopped after three attempts" is about a run
        section = line.headings[:1]
        if not section or section[0].label.is_a("key status"):
            return True
        return self._page.subjects.of(section[0]) is not None

    def _is_about_the_present(self) -> bool:
        """Tell whether it is about the present.

        In a policy, "loops are paused by a label" and "…, if CI is red" are rules.
        """
        has_a_condition = any(part.has("condition", "instruction") for part in self._later)
        if has_a_condition or (self._page.is_policy and self._waits_for_an_event()):
            return False
        return lasts_until_further_notice(self._reason)

    def _waits_for_an_event(self) -> bool:
        """Tell whether it lasts until an event.

        For example: `until a human resumes it`, `until main is green`, `until Weeder has finished`.
        """
        other_loops, rest = self._page.subjects.take_names(self._reason)
        return bool(other_loops) or rest.has("resume", "approval", "main", "ci")

    def _orders_a_stop(self) -> bool:
        """Tell whether it orders a stop: `Pause all loops`, `Do not run Weeder until Monday`.

        In a list, it is a task to do.
        """
        line, rest = self._line, self._rest.without("please")
        if line.is_heading or line.ends_with_colon or (line.is_item and not line.checked):
            return False
        if not (rest.has("pause", "do not run") and self._is_about_the_present()):
            return False
        if rest.has("kill switch") and not rest.has("all"):
            return False
        has_subject = bool(self._named) or rest.has("loop", "all") or plain(line.text).isupper()
        return has_subject and rest.made_of("pause", "do not run", "any", *_SUBJECT)

    def _throws_the_switch(self) -> bool:
        """Tell whether it throws the switch: `The kill switch is on.`"""
        rest = self._rest
        if not rest.has("kill switch") or not rest.ends_with("true") or rest.has("past"):
            return False
        is_plain = rest.made_of("kill switch", "true", "copula", "filler")
        return is_plain and not self._line.is_heading and self._is_about_the_present()
