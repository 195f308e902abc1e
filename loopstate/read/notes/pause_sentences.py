"""Sentences that may mean a pause. Each is a doubt, since `resume` could not undo it."""

from __future__ import annotations

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.statements import Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.notes.pause_keys import is_for_all
from loopstate.read.notes.pause_page import PausePage
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.values.switches import PART_MARKS, lasts_until_further_notice

_SUBJECT = ("loop", "all", "filler", "conjunction")  # what may stand beside the loops' names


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
    """In "Weeder is paused until Monday (flaky)", Weeder is named and "is paused" is the rest.

    "Until Monday" is the reason, and "flaky" is a later part.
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
        """`All loops are paused until Monday.`"""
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
        """A lone "Paused" is about the loop, unless it is an entry of a list or heads one."""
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
        """In a policy, "loops are paused by a label" and "…, if CI is red" are rules."""
        has_a_condition = any(part.has("condition", "instruction") for part in self._later)
        if has_a_condition or (self._page.is_policy and self._waits_for_an_event()):
            return False
        return lasts_until_further_notice(self._reason)

    def _waits_for_an_event(self) -> bool:
        """`until a human resumes it`, `until main is green`, `until Weeder has finished`."""
        other_loops, rest = self._page.subjects.take_names(self._reason)
        return bool(other_loops) or rest.has("resume", "approval", "main", "ci")

    def _orders_a_stop(self) -> bool:
        """`Pause all loops`, `Do not run Weeder until Monday`. In a list, it is a task to do."""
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
        """`The kill switch is on.`"""
        rest = self._rest
        if not rest.has("kill switch") or not rest.ends_with("true") or rest.has("past"):
            return False
        is_plain = rest.made_of("kill switch", "true", "copula", "filler")
        return is_plain and not self._line.is_heading and self._is_about_the_present()
