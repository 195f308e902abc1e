"""Which lines stand in a denylist, by the heading or the sentence above them."""

from __future__ import annotations

import posixpath

from loopstate.model.terms import Level
from loopstate.read.lexicon.words import Words
from loopstate.read.page import FileKind, Page
from loopstate.read.policy.prohibitions import permits, prohibitions
from loopstate.read.syntax.lines import Line
from loopstate.read.values.levels import levels_named, without_levels

LONGEST_TITLE = 3  # words beside those that make it a denylist's


class Lists:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._opened: dict[Line, bool | None] = {}
        name = page.document.lexicon.words(posixpath.basename(page.document.path))
        is_named_as_one = name.has("denylist", "denied") or page.document.path.endswith("ignore")
        self._is_all_a_list = page.kind == FileKind.DENYLIST and is_named_as_one

    def holds(self, line: Line) -> bool:
        if line.is_heading:
            return False
        above = [line.lead, *line.parents, *(parent.lead for parent in line.parents[-1:])]
        # A title such as "Safety and denylist" says nothing about the sections below it.
        above += line.headings or [line.heading]
        for each in above:
            if each is None:
                continue
            if each not in self._opened:
                self._opened[each] = self._opens(each)
            if self._opened[each] is not None:
                return bool(self._opened[each])
        return self._is_all_a_list

    def _opens(self, line: Line) -> bool | None:
        """True if what stands under the line is denied, False if it is not, else None."""
        line = _last_wrapped(line)
        words = line.sentence
        is_short = line.label.size < LONGEST_TITLE
        if not (line.is_heading or is_short or line.ends_with_colon or line.text.endswith(",")):
            return None
        is_about_paths = words.has("path") or not words.has("not paths")
        is_permitted = permits(words) and not words.has("negator", "proviso")
        if is_permitted or (line.ends_with_colon and words.ends_with("aside")):
            return False
        if self._names_a_denylist(line, words):
            return is_about_paths
        if self._page.kind == FileKind.STATE:
            return None
        found = prohibitions(words)
        if found and not _is_for_reporters(words[: found[0].span.first]):
            is_a_condition = words.has("proviso") and not words.has("path", "approval", "manner")
            return is_about_paths and not is_a_condition
        needs_approval = words.has("approval") and words.has("require")
        is_about_changes = words.has("path", "edit", "these") or words.made_of(
            "require", "approval"
        )
        if needs_approval and is_about_changes and not words.has("negator"):
            return is_about_paths
        return None

    def _names_a_denylist(self, line: Line, words: Words) -> bool:
        if not line.is_heading and words.has("denylist"):
            return True
        if words.has("denylist") or (words.has("denied") and words.has("path")):
            others = line.label.without("denylist", "denied", "path", "filler", "conjunction")
            return others.size <= LONGEST_TITLE
        return self._page.kind != FileKind.STATE and line.label.is_a("denied")


def _last_wrapped(line: Line) -> Line:
    if line.is_item:
        return line.wrapped_lines[-1]
    return line


def _is_for_reporters(before: Words) -> bool:
    named = levels_named(before)
    return bool(named) and max(named) <= Level.L1 and len(without_levels(before)) <= LONGEST_TITLE
