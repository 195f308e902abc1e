"""The lines of prose that deny paths, and the files that they link to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from loopstate.model import globs
from loopstate.model.names import ATTEMPTS_FILE, LOG_FILE, is_state_file
from loopstate.model.policy import Rank, Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.page import FileKind, Page
from loopstate.read.policy.denied_sentences import denied_in
from loopstate.read.policy.prohibitions import prohibitions
from loopstate.read.syntax.document import is_yaml
from loopstate.read.syntax.lines import Line
from loopstate.read.syntax.tables import Row, Table
from loopstate.read.values.levels import levels_named, without_levels
from loopstate.read.values.path_lists import Mention, Passage, is_path

_LONGEST_TITLE = 3  # words beside those that make it a denylist's
_DOCUMENT = r"(?i)[\w./-]{1,200}\.(?:md|ya?ml)"


def entries(page: Page) -> Iterator[Statement]:
    if page.kind == FileKind.GATE:
        return  # its list is a setting
    reader = _Reader(page)
    for path, line in reader.denials():
        if not _is_a_loops_own_file(path) and not reader.is_a_package(path):
            yield page.says("denylist", path, line)


def links(page: Page) -> Iterator[Statement]:
    """A file that is said to hold the denylist is stated. One that may hold it is a hint."""
    lists = _Lists(page)
    for line in page.lines:
        if not any(ending in line.text.lower() for ending in (".md", ".yml", ".yaml")):
            continue
        passage = Passage([line.text], line.lexicon)
        is_named = passage.words.has("denylist")
        for index, word in enumerate(passage.words.all):
            mention = passage.mention(word)
            if mention is None or not re.fullmatch(_DOCUMENT, mention.text):
                continue
            if _is_link(passage.words, index, mention, is_named, lists.holds(line)):
                yield page.says("denylist_link", mention.text, line)
            elif _file_name(mention, line).has("safety file"):
                yield page.says("denylist_link", mention.text, line, rank=Rank.HINT)


def _is_link(words: Words, index: int, mention: Mention, is_named: bool, is_listed: bool) -> bool:
    if not re.fullmatch(_DOCUMENT, mention.text):
        return False
    name = words.lexicon.words(posixpath.basename(mention.text))
    is_pointed_to = mention.is_link or words[max(0, index - 2) : index].ends_with("see")
    if is_named:
        return is_pointed_to or (name.has("safety file") and not is_yaml(mention.text))
    return is_listed and is_pointed_to and name.has("safety file", "policy file")


def _file_name(mention: Mention, line: Line) -> Words:
    return line.lexicon.words(posixpath.basename(mention.text))


def _is_a_loops_own_file(path: str) -> bool:
    is_plain = globs.WILDCARDS.isdisjoint(path)
    name = posixpath.basename(path).lower()
    is_state = is_state_file(path) and (name != "state.md" or "/" not in path.removeprefix("./"))
    return is_plain and (is_state or name in (LOG_FILE, ATTEMPTS_FILE))


class _Lists:
    """Which lines stand in a denylist, by the heading or the sentence above them."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._opened: dict[Line, bool | None] = {}
        name = page.document.lexicon.words(posixpath.basename(page.document.path))
        self._is_all_a_list = page.kind == FileKind.DENYLIST and name.has("denylist", "denied")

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
        is_short = line.label.size < _LONGEST_TITLE
        if not (line.is_heading or is_short or line.ends_with_colon or line.text.endswith(",")):
            return None
        is_about_paths = words.has("path") or not words.has("not paths")
        permits = words.has("permit") and not words.has("negator", "proviso")
        if permits or (line.ends_with_colon and words.ends_with("aside")):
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
        if needs_approval and words.has("path", "edit", "these") and not words.has("negator"):
            return is_about_paths
        return None

    def _names_a_denylist(self, line: Line, words: Words) -> bool:
        if not line.is_heading and words.has("denylist"):
            return True
        if words.has("denylist") or (words.has("denied") and words.has("path")):
            others = line.label.without("denylist", "denied", "path", "filler", "conjunction")
            return others.size <= _LONGEST_TITLE
        return self._page.kind != FileKind.STATE and line.label.is_a("denied")


def _last_wrapped(line: Line) -> Line:
    if line.is_item:
        return line.wrapped_lines[-1]
    return line


def _is_for_reporters(before: Words) -> bool:
    named = levels_named(before)
    return bool(named) and max(named) <= "L1" and len(without_levels(before)) <= _LONGEST_TITLE


class _Reader:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._lists = _Lists(page)
        # A state file's other sentences are a loop's notes, and no rules.
        self._reads_sentences = page.kind != FileKind.STATE

    def is_a_package(self, entry: str) -> bool:
        """Dependency Sweeper's own denylist is one of packages."""
        is_plain_name = "/" not in entry and "." not in entry
        return self._page.owner == "dependency-sweeper" and is_plain_name

    def denials(self) -> Iterator[tuple[str, Line]]:
        for line in self._page.lines:
            if line.fence and line is line.fence[0]:
                yield from self._in_fence(line.fence)
            elif not (line.in_table or line.is_code or line.is_wrapped):
                yield from self._in_passage(line.wrapped_lines)
        for table in self._page.document.tables:
            for row in table.rows:
                if self._page.is_live(row.line):
                    yield from self._in_row(table, row)
        if self._page.kind == FileKind.DENYLIST:
            yield from self._in_yaml()

    def _in_passage(self, lines: list[Line]) -> Iterator[tuple[str, Line]]:
        first = lines[0]
        texts = [line.text for line in lines]
        key = first.lexicon.words(first.pair[0])
        is_a_bare_never = key.is_a("forbid") and first.value.startswith("`")
        if first.value and (is_a_bare_never or _is_denylist_key(key, self._reads_sentences)):
            if key.has("path") or not key.has("not paths"):
                value = [first.value, *texts[1:]]
                if key.has("denylist") and self._reads_sentences and _is_bare_names(first.value):
                    value[0] = ", ".join(f"`{name.strip()}`" for name in first.value.split(","))
                yield from self._read(value, lines, is_listed=True)
            return
        is_listed = self._lists.holds(first) and not first.key.starts_with("permit")
        if is_listed and " " not in first.text and first.text.endswith("/") and len(lines) == 1:
            yield first.text, first
        elif is_listed:
            is_entry = first.is_item and not (first.parent and "`" in first.parent.text[:2])
            yield from self._read(texts, lines, is_entry or _starts_with_path(first))
        elif self._reads_sentences:
            yield from self._read(texts, lines, _awaits_approval(first))

    def _read(
        self, texts: list[str], lines: list[Line], is_listed: bool
    ) -> Iterator[tuple[str, Line]]:
        if not is_listed and not any(mark in text for text in texts for mark in "`/.*,"):
            return
        passage = Passage(texts, lines[0].lexicon)
        is_named = lines[0].words.has("denylist")
        linked = set()
        for index, word in enumerate(passage.words.all):
            mention = passage.mention(word)
            if mention and _is_link(passage.words, index, mention, is_named, is_listed):
                linked.add(mention.text)
        seen = set(linked)
        for denial in denied_in(passage, is_listed):
            if denial.path not in seen:
                seen.add(denial.path)
                yield denial.path, lines[denial.line]

    def _in_row(self, table: Table, row: Row) -> Iterator[tuple[str, Line]]:
        line = row.line
        listed = [i for i, label in enumerate(table.labels) if _is_denylist_key(label, True)]
        if not listed and self._lists.holds(line) and not line.words.starts_with("permit"):
            named = [i for i, label in enumerate(table.labels) if label.has("path", "loop")]
            quoting = [i for i, cell in enumerate(row.cells) if "`" in cell or "/" in cell]
            listed = [*(i for i in named if i in quoting), *named, *quoting, 0][:1]
        elif _is_denylist_key(line.lexicon.words(row[0]), self._reads_sentences):
            listed = [1]
        only_reports = (
            table.loop_column is not None and max(levels_named(line.words), default="L2") <= "L1"
        )
        for index, cell in enumerate(row.cells):
            if index in listed or (self._reads_sentences and not only_reports):
                yield from self._read([cell], [line], index in listed)

    def _in_fence(self, fence: list[Line]) -> Iterator[tuple[str, Line]]:
        is_listed = self._lists.holds(fence[0])
        for line in fence:
            text = re.sub(r"^- |(?:^|\s)#.*", "", line.text).strip()
            if re.match(r"\"?[\w -]+\"?:(?: |$)", text):  # a key, as in YAML or JSON
                is_listed = _is_denylist_key(line.key, True)
                text = text.partition(":")[2].strip(" [],")
            if is_listed:
                yield from ((entry, line) for entry in _fenced_entries(text))
            elif self._reads_sentences and " " in text:
                yield from self._read([text], [line], is_listed=False)

    def _in_yaml(self) -> Iterator[tuple[str, Line]]:
        for line in self._page.document.front_lines:
            is_nested_list = line.key.is_a("path") and line.parent is not None
            key = line.key
            if is_nested_list and line.parent:
                key = line.parent.key
            if _is_denylist_key(key, True):
                for entry in globs.split_commas(line.value):
                    if entry.strip():
                        yield entry.strip(), line
                yield from ((item.text, item) for item in line.children if item.is_item)


def _is_denylist_key(key: Words, may_be_bare: bool) -> bool:
    if key.has("permit") and not key.has("negator"):
        return False
    if key.has("denylist"):
        return key.without("denylist", "path", "filler").size <= _LONGEST_TITLE + 1
    if key.has("denied") and key.made_of("denied", "path", "filler", "manner"):
        return may_be_bare or key.has("path")
    found = prohibitions(key)
    is_only_that = bool(found) and found[0].span.first <= 2 and found[0].span.stop == len(key)
    return may_be_bare and is_only_that and not levels_named(key)


def _is_bare_names(value: str) -> bool:
    """After `Denylist:`, a list of nothing but single words is one of folders."""
    return re.fullmatch(r"[a-z][a-z0-9_-]*(?:, ?[a-z][a-z0-9_-]*)+", value) is not None


def _starts_with_path(line: Line) -> bool:
    """A paragraph in a denylist is an entry only if it is no sentence about one."""
    first_word = line.text.split()[0]
    is_marked = first_word.lstrip("*").startswith("`") or is_path(first_word.rstrip(",.:"))
    return is_marked and not line.label.has("copula")


def _awaits_approval(item: Line) -> bool:
    """`Changes `api.md``, under "Human approval is required before a loop:"."""
    lead = item.lead or item.parent
    if lead is None or not lead.ends_with_colon or not item.words.starts_with("edit"):
        return False
    return lead.sentence.has("approval") or lead.sentence.has("forbid")


def _fenced_entries(text: str) -> Iterator[str]:
    for part in globs.split_commas(text):
        words = [word.strip("\"'") for word in part.split()]
        if len(words) == 1 and (is_path(words[0]) or re.fullmatch(r"[a-z_][\w-]*", words[0])):
            yield words[0]
        elif words and is_path(words[0]):
            is_all_paths = all(is_path(word) for word in words)
            if not is_all_paths:
                words = words[:1]  # the rest is a remark
            yield from words
