"""The other files that a policy names for its denied paths."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from loopstate.model.statements import Rank, Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.policy.deny_sections import Lists
from loopstate.read.values.path_lists import Mention, Passage

_ENDINGS = (".md", ".yml", ".yaml", ".json", ".txt", ".list", "ignore")


def links(page: Page) -> Iterator[Statement]:
    """A file that is said to hold the denylist is stated. One that may hold it is a hint."""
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
    """The files that a passage points to for the denylist, as with "see", and does not deny."""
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
    """Each file that may hold a list, with its index among the words."""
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
