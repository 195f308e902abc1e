"""The loops that LOOP.md declares in prose. Weaker forms count only if there is no plainer one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.read.page import Page
from loopstate.read.policy.declarations import Declaration, is_loop_list
from loopstate.read.policy.loop_sections import ListItems, from_headings, from_slash_loop
from loopstate.read.policy.loop_tables import LoopTable
from loopstate.read.policy.sole_loop import sole_loop
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.values.levels import levels_named
from loopstate.read.values.targets import is_nothing
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.read.syntax.yaml_tree import Node


def declare_loops(page: Page, budgeted: set[str]) -> list[Declaration]:
    """Each loop's fields are marked as its own. `budgeted` has the ids of the budget's rows."""
    found = [each for each in _Forms(page, budgeted).declarations() if _has_a_name(each)]
    found.sort(key=lambda declaration: declaration.line.number)
    in_stream = set(page.fields)
    for declaration in found:
        declaration.imply_from_marks()
        page.fields += [field for field in declaration.own_fields() if field not in in_stream]
    return found


class _Forms:
    def __init__(self, page: Page, budgeted: set[str]) -> None:
        self._page = page
        self._budgeted = budgeted
        plans = {line for line in page.lines if line.is_heading and _is_a_plan(line)}
        self._lines = [line for line in page.lines if not _is_planned(line, plans)]
        present = set(self._lines)
        self._fields = [field for field in page.fields if field.line in present]
        self._fields_by_line: dict[Line, list[Field]] = {}
        for field in self._fields:
            self._fields_by_line.setdefault(field.line, []).append(field)
        self._tables = {}
        for table in page.document.tables:
            if table.header.line in present and table.rows and table.labels:
                self._tables[table.header.line] = LoopTable(table)
        self._items = ListItems(self._lines, self._fields)

    def declarations(self) -> list[Declaration]:
        forms = (
            self._plain,
            self._other_tables,
            self._fences,
            self._items.merely_named,
            self._items.timetabled,
            self._sole,
        )
        for form in forms:
            found = form()
            if found:
                return found
        commands = (from_slash_loop(line) for line in self._lines if not line.is_item)
        return [declaration for declaration in commands if declaration]

    def _plain(self) -> list[Declaration]:
        has_list = any(is_loop_list(n) and n.is_heading and not n.is_title for n in self._lines)
        found = []
        for header, table in self._tables.items():
            is_aside = has_list and not header.under("loop", "key cadence")
            if table.plainly_declares or (table.declares_unless_aside and not is_aside):
                found += table.declarations(self._fields_by_line)
        headings = from_headings(self._lines, self._fields, self._budgeted)
        # A loop's own section may list its steps in bold, and those are no loops.
        sections = {declaration.line for declaration in headings}
        for declaration in self._items.declared(self._budgeted):
            if declaration.line.heading not in sections:
                found.append(declaration)
        holders = {declaration.line.heading for declaration in found}
        return found + [each for each in headings if each.line not in holders or each.has_cadence]

    def _other_tables(self) -> list[Declaration]:
        found = []
        for table in self._tables.values():
            if table.may_declare:
                found += table.declarations(self._fields_by_line)
            else:
                found += table.columns_as_loops()
        return found

    def _fences(self) -> list[Declaration]:
        return list(from_fences(self._page.document, self._lines))

    def _sole(self) -> list[Declaration]:
        declaration = sole_loop(self._page, self._lines, self._fields, self._budgeted)
        if declaration:
            return [declaration]
        return []


def _is_a_plan(heading: Line) -> bool:
    """`Future loops` or `Roadmap`, unless that is a loop's own heading."""
    label = heading.label
    if not label.has("hypothetical"):
        is_loop_title = label.has("loop") and label.made_of("loop", "live", "filler")
        return is_loop_title and heading.words.has("hypothetical")
    if not label.made_of("hypothetical", "loop", "plan subject", "conjunction", "filler"):
        return False
    if label.has("loop"):
        return True
    fields = [line.key for line in heading.section if not line.parent]
    has_cadence = any(key.is_a("key cadence") for key in fields)
    return not (has_cadence and (levels_named(heading.words) or is_loop_list(heading.heading)))


def _is_planned(line: Line, plans: set[Line]) -> bool:
    if any(heading in plans for heading in line.headings):
        return True
    lead = line.lead
    return lead is not None and lead.label.has("hypothetical") and _is_a_plan(lead)


def _has_a_name(declaration: Declaration) -> bool:
    words = declaration.line.lexicon.words(declaration.name)
    is_a_sum = words.is_a("shared", "all") or words.made_of("shared", "all", "loop")
    return bool(words) and not (is_nothing(declaration.name) or words.is_a("nothing") or is_a_sum)


def from_fences(document: Document, lines: list[Line]) -> Iterator[Declaration]:
    for line in lines:
        if line.fence and line is line.fence[0] and any(_is_about_loops(n) for n in line.fence):
            yield from _in_fence(document, line.fence)


def _is_about_loops(line: Line) -> bool:
    return line.key.is_a("loop") or line.key.is_a("key cadence")


def _in_fence(document: Document, fence: list[Line]) -> Iterator[Declaration]:
    from textwrap import dedent

    from loopstate.read.syntax import yaml_tree

    first, last = fence[0].number, fence[-1].number
    text = dedent("\n".join(document.raw_lines[first - 1 : last]))
    try:
        root = yaml_tree.load(text, first)
    except yaml_tree.BadYaml:
        return  # a fence may hold anything
    lists = [node for key, node in root.mapping.items() if document.lexicon.label(key).is_a("loop")]
    if not lists or lists[0].text:
        lists = [root]
    for node in lists:
        is_one_loop = _own_name(document, node) is not None
        entries = [("", item) for item in node.items]
        if node.mapping and not is_one_loop and node is not root:
            entries = list(node.mapping.items())
        for key, entry in entries:
            name = key or _own_name(document, entry) or ""
            if entry.mapping and re.fullmatch(r"\w[\w .-]*", name):
                yield _declaration(document, name, entry)


def _own_name(document: Document, entry: Node) -> str | None:
    for key, node in entry.mapping.items():
        label = document.lexicon.label(key)
        if node.text and label.made_of("loop", "job", "key id"):
            return node.text
    return None


def _declaration(document: Document, name: str, entry: Node) -> Declaration:
    declaration = Declaration(name, Line(entry.line, name, Kind.YAML, document.lexicon))
    for line in document.as_lines(entry.mapping, None):
        is_own = line.parent is None or line.parent.key.has("key cadence", "costs")
        if line.value and is_own and not line.key.is_a("key id"):
            declaration.fields.append(Field(*line.pair, line, Form.PAIR))
    return declaration
