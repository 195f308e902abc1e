"""The lines of prose that deny paths."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate import globs
from loopstate.model.statements import Statement
from loopstate.model.terms import Level
from loopstate.read.lexicon.words import Words
from loopstate.read.page import FileKind, Page
from loopstate.read.policy.denied_sentences import denied_in
from loopstate.read.policy.deny_links import LONGEST_TITLE, Lists, linked_files
from loopstate.read.policy.shorthand import FORBIDS, form, shorthand_of
from loopstate.read.syntax.lines import Line
from loopstate.read.syntax.tables import Row, Table
from loopstate.read.values.levels import levels_named
from loopstate.read.values.path_lists import Passage, is_a_loops_file, is_path

_DEPENDENCY_SWEEPER = "dependency-sweeper"
_FENCED_NAME = r"[a-z_][\w-]*|[A-Z][A-Z_-]+"
# "The loop must not", "Forbidden", "Needs approval"
_BARRING_TITLE = """(?: OTHER* loop )? require? forbid loop?
    | denied .*
    | [^forbid]* (?: require [^forbid]* approval | approval [^forbid]* require ) [^forbid]*"""


def entries(page: Page) -> Iterator[Statement]:
    if page.kind == FileKind.GATE:
        return  # its list is a setting
    reader = _Reader(page)
    for path, line in reader.denials():
        if not is_a_loops_file(path) and not reader.is_a_package(path):
            yield page.says("denylist", path, line)


class _Reader:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._lists = Lists(page)
        # A state file's other sentences are a loop's notes, and no rules.
        self._reads_sentences = page.kind != FileKind.STATE

    def is_a_package(self, entry: str) -> bool:
        """Tell whether an entry is a package.

        Dependency Sweeper's own denylist is one of packages.
        """
        is_plain_name = "/" not in entry and "." not in entry
        return self._page.owner == _DEPENDENCY_SWEEPER and is_plain_name

    def denials(self) -> Iterator[tuple[str, Line]]:
        for line in self._page.document.lines:
            if not self._counts(line):
                continue
            if line.fence and line is line.fence[0]:
                yield from self._in_fence(line.fence)
            elif not (line.in_table or line.is_code or line.is_wrapped):
                yield from self._in_passage(line.wrapped_lines)
        for table in self._page.document.tables:
            for row in table.rows:
                if self._page.is_live(row.line):
                    yield from self._in_row(table, row)
        if self._page.kind != FileKind.LOOPS:  # whose front matter is read exactly
            yield from self._in_yaml()

    def _counts(self, line: Line) -> bool:
        """Tell whether a line may deny paths.

        In a denylist, what follows "for example:" is denied like the rest.
        """
        if line.number in self._page.passed_over:
            return False
        if self._page.is_live(line):
            return True
        lead = line.lead or line.parent
        if lead is None or not line.is_item or not self._page.is_live(lead):
            return False
        is_introduced = lead.sentence.ends_with("for example") and not lead.words.has("instruction")
        return is_introduced and self._lists.holds(line)

    def _in_passage(self, lines: list[Line]) -> Iterator[tuple[str, Line]]:
        first = lines[0]
        key = first.lexicon.words(first.pair[0])
        is_a_bare_never = key.is_a("forbid", "not allowed") and first.value.startswith("`")
        if first.value and (is_a_bare_never or _is_denylist_key(key, self._reads_sentences)):
            yield from self._after_key(key, lines)
        elif self._lists.holds(first) and not first.key.starts_with("permit"):
            yield from self._in_list(lines)
        elif self._reads_sentences:
            yield from self._read([line.text for line in lines], lines, _is_a_barred_action(first))

    def _after_key(self, key: Words, lines: list[Line]) -> Iterator[tuple[str, Line]]:
        if key.has("not paths") and not key.has("path"):
            return  # "Denylisted commands:"
        first, *wrapped = lines
        value = _without_list_brackets(first.value)
        if key.has("denylist") and self._reads_sentences:
            value = _with_names_quoted(value, first)
        yield from self._read([value, *(line.text for line in wrapped)], lines, is_listed=True)

    def _in_list(self, lines: list[Line]) -> Iterator[tuple[str, Line]]:
        first, *wrapped = lines
        if not wrapped and " " not in first.text and first.text.endswith("/"):
            yield first.text, first
            return
        is_a_remark_on_an_entry = first.parent is not None and "`" in first.parent.text[:2]
        is_entry = first.is_item and not is_a_remark_on_an_entry
        texts = [line.text for line in lines]
        if is_entry and not wrapped and self._is_in_a_list_of_paths(first):
            texts = [_with_names_quoted(first.text, first)]
        yield from self._read(texts, lines, is_entry or _starts_with_path(first))

    def _is_in_a_list_of_paths(self, item: Line) -> bool:
        """Tell whether an item stands in a list of paths.

        Under a title such as "Read-only", a plain word may be anything.
        """
        title = item.lead or item.heading
        if item.parent or item.children or title is None or not self._reads_sentences:
            return False
        lists_packages = self._page.subjects.of(item) == _DEPENDENCY_SWEEPER
        return title.label.has("denylist", "path") and not lists_packages

    def _read(
        self, texts: list[str], lines: list[Line], is_listed: bool
    ) -> Iterator[tuple[str, Line]]:
        if not is_listed and not any(mark in text for text in texts for mark in "`/.*,"):
            return
        passage = Passage(texts, lines[0].lexicon)
        seen = linked_files(passage, lines[0].words.has("denylist"), is_listed)
        for mention in denied_in(passage, is_listed):
            for path in mention.paths or [mention.text]:
                if path not in seen:
                    seen.add(path)
                    yield path, lines[mention.line]

    def _in_row(self, table: Table, row: Row) -> Iterator[tuple[str, Line]]:
        line = row.line
        listed = [i for i, label in enumerate(table.labels) if _is_denylist_key(label, True)]
        if not listed and self._lists.holds(line) and not line.words.starts_with("permit"):
            listed = [_column_of_paths(table, row)]
        elif _is_denylist_key(line.lexicon.words(row[0]), self._reads_sentences):
            listed = [1]
        highest_level = max(levels_named(line.words), default=Level.L2)
        only_reports = table.loop_column is not None and highest_level <= Level.L1
        for index, cell in enumerate(row.cells):
            if index in listed and index == table.column("path") and self._reads_sentences:
                cell = _with_names_quoted(cell, line)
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
            if _is_denylist_key(key, self._reads_sentences):
                for entry in globs.split_commas(line.value):
                    if entry.strip():
                        yield entry.strip(), line
                yield from ((item.text, item) for item in line.children if item.is_item)


def _column_of_paths(table: Table, row: Row) -> int:
    """Find a table's column of paths.

    It goes by its header, or else by a cell that is written like a path, or else is the first.
    """
    named = [index for index, label in enumerate(table.labels) if label.has("path", "loop")]
    like_paths = [index for index, cell in enumerate(row.cells) if "`" in cell or "/" in cell]
    both = [index for index in named if index in like_paths]
    return [*both, *named, *like_paths, 0][0]


def _is_denylist_key(key: Words, may_be_bare: bool) -> bool:
    if key.has("permit") and not key.has("negator"):
        return False
    if key.has("denylist"):
        return key.without("denylist", "path", "filler").size <= LONGEST_TITLE + 1
    if key.has("denied") and key.made_of("denied", "path", "filler", "manner"):
        return may_be_bare or key.has("path")
    if not (may_be_bare and key.has("forbid", "leave alone")) or levels_named(key):
        return False
    return form(f"[^occasion]{{0,2}} {FORBIDS}").fullmatch(shorthand_of(key)) is not None


def _without_list_brackets(value: str) -> str:
    """Drop the brackets around a list.

    `[a/**, b/]` is a list, as in YAML. `[ab]` and `[id]/x` are globs.
    """
    if re.fullmatch(r"\[[^][]*[,/][^][]*\]", value):
        return value[1:-1]
    return value


def _with_names_quoted(value: str, line: Line) -> str:
    """Put backticks around the words that are paths.

    In a denylist of nothing but paths and lower-case words, each word is a path too.
    """
    entries = [entry.strip() for entry in globs.split_commas(value)]
    for index, entry in enumerate(entries):
        words = line.lexicon.words(entry)
        is_a_remark = words.is_a("nothing", "all", "available", "true") or entry.endswith("ed")
        if re.fullmatch(r"[a-z][a-z0-9_-]*", entry) and not (is_a_remark and len(entries) == 1):
            entries[index] = f"`{entry}`"
        elif " " in entry or not (is_path(entry) or entry.startswith("`")):
            return value
    return ", ".join(entries)


def _starts_with_path(line: Line) -> bool:
    """Tell whether a paragraph is an entry that starts with a path.

    A paragraph in a denylist is an entry only if it is no sentence about one.
    """
    first_word = line.text.split()[0]
    is_marked = first_word.lstrip("*").startswith("`") or is_path(first_word.rstrip(",.:"))
    return is_marked and not line.label.has("copula")


def _is_a_barred_action(item: Line) -> bool:
    """Tell whether an item such as "Edit `a/`" stands under "Never", or "Needs approval"."""
    title = item.lead or item.parent or item.heading
    if title is None or not item.words[:3].without("any").starts_with("edit"):
        return False
    return form(_BARRING_TITLE).fullmatch(shorthand_of(title.label)) is not None


def _fenced_entries(text: str) -> Iterator[str]:
    for part in globs.split_commas(text):
        words = [word.strip("\"'") for word in part.split()]
        if len(words) == 1 and (is_path(words[0]) or re.fullmatch(_FENCED_NAME, words[0])):
            yield words[0]
        elif words and is_path(words[0]):
            is_all_paths = all(is_path(word) for word in words)
            if not is_all_paths:
                words = words[:1]  # the rest is a remark
            yield from words
