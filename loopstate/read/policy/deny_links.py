"""Where a policy keeps its denied paths: the sections that list them, and the files it links to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from loopstate.model.statements import Rank, Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.page import FileKind, Page
from loopstate.read.policy.shorthand import FORBIDS, form, shorthand_of
from loopstate.read.syntax.lines import Line
from loopstate.read.values.path_lists import Mention, Passage

_ENDINGS = (".md", ".yml", ".yaml", ".json", ".txt", ".list", "ignore")

LONGEST_TITLE = 3  # words beside those that make it a denylist's


def links(page: Page) -> Iterator[Statement]:
    """Yield the files that a page links to for its denylist.

    A file that is said to hold the denylist is stated. One that may hold it is a hint.
    """
    lists = Lists(page)
    for line in page.lines:
        if not any(ending in line.text.lower() for ending in _ENDINGS):
            continue
        passage = Passage([line.text], line.lexicon)
        stated = linked_files(passage, passage.words.has("denylist"), lists.holds(line))
        for _, mention in _documents(passage):
            if mention.text in stated:
                yield page.says("denylist_link", mention.text, line)
            elif _file_name(passage, mention).has("safety file"):
                yield page.says("denylist_link", mention.text, line, rank=Rank.HINT)


def linked_files(passage: Passage, names_the_denylist: bool, is_listed: bool) -> set[str]:
    """List the files that a passage points to for the denylist.

    It names them, as with "see", and does not deny them.
    """
    found = set()
    for index, mention in _documents(passage):
        name = _file_name(passage, mention)
        is_pointed_to = mention.is_link or passage.words[max(0, index - 2) : index].ends_with("see")
        if names_the_denylist:
            is_a_safety_page = name.has("safety file") and mention.text.lower().endswith(".md")
            is_a_link = is_pointed_to or is_a_safety_page
        else:
            is_a_link = is_listed and is_pointed_to and name.has("safety file", "policy file")
        if is_a_link:
            found.add(mention.text)
    return found


def _documents(passage: Passage) -> Iterator[tuple[int, Mention]]:
    """Yield each file that may hold a list, with its index among the words."""
    for index, word in enumerate(passage.words.all):
        mention = passage.mention(word)
        if mention is None or not mention.text.lower().endswith(_ENDINGS):
            continue
        if posixpath.basename(mention.text) == ".gitignore":  # loops may well write what it lists
            continue
        is_a_page = not mention.text.lower().endswith((".json", ".txt", ".list"))
        may_hold_a_list = is_a_page or _file_name(passage, mention).has("safety file", "denylist")
        if may_hold_a_list and re.fullmatch(r"[\w./-]{1,200}", mention.text):
            yield index, mention


def _file_name(passage: Passage, mention: Mention) -> Words:
    return passage.words.lexicon.words(posixpath.basename(mention.text))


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
        # A title such as "Safety and denylist" says nothing about the sections below it.
        for each in line.above + ([line.heading] if line.heading and not line.headings else []):
            if each not in self._opened:
                self._opened[each] = self._opens(each)
            if self._opened[each] is not None:
                return bool(self._opened[each])
        return self._is_all_a_list

    def _opens(self, line: Line) -> bool | None:
        """Tell whether what stands under a line is denied. None if the line does not say."""
        line = line.wrapped_lines[-1] if line.is_item else line
        words = line.sentence
        is_short = line.label.size < LONGEST_TITLE
        if not (line.is_heading or is_short or line.ends_with_colon or line.text.endswith(",")):
            return None
        is_about_paths = words.has("path") or not words.has("not paths")
        may_edit = form("permit (?: copula? edit | $ )").search(shorthand_of(words))
        permits = words.without("may").has("permit") or may_edit
        is_permitted = permits and not words.has("negator", "proviso")
        if is_permitted or (line.ends_with_colon and words.ends_with("aside")):
            return False
        if self._names_a_denylist(line, words):
            return is_about_paths
        if self._page.kind == FileKind.STATE:
            return None
        if form(f"[^L1 occasion]* {FORBIDS} [^occasion]*").fullmatch(shorthand_of(words)):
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
