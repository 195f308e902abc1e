"""The loops that LOOP.md declares in prose. Weaker forms count only if there is no plainer one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from loopstate.model.names import PATTERNS, loop_id
from loopstate.read.page import Page
from loopstate.read.policy import loop_fields
from loopstate.read.policy.declarations import Declaration, is_loop_list, is_name, names_a_level
from loopstate.read.policy.loop_sections import ListItems, from_headings, from_slash_loop
from loopstate.read.policy.loop_tables import LoopTable
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import code_spans, plain, remarks
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.values.levels import levels_named, starts_with_level
from loopstate.read.values.targets import is_nothing
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.read.syntax.yaml_tree import Node

_LONGEST_NAME = 8  # words


def declare_loops(page: Page, budgeted: set[str]) -> list[Declaration]:
    """List the loops that a page declares.

    Each loop's fields are marked as its own. `budgeted` has the ids of the budget's rows.
    """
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
        in_tables = {loop_id(each.name): each.name for each in found}
        for each in headings:  # a section of details may name its loop only in a field
            named = [loop_id(field.value) for field in each.fields if field.is_exactly("loop")]
            each.name = next((in_tables[id] for id in named if id in in_tables), each.name)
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
        return found

    def _fences(self) -> list[Declaration]:
        found: list[Declaration] = []
        for line in self._lines:
            if line.fence and line is line.fence[0] and any(map(_is_about_loops, line.fence)):
                found += _in_fence(self._page.document, line.fence)
        return found

    def _sole(self) -> list[Declaration]:
        declaration = sole_loop(self._page, self._lines, self._fields, self._budgeted)
        if declaration:
            return [declaration]
        return []


def _is_a_plan(heading: Line) -> bool:
    """Tell whether a heading opens a plan.

    For example: `Future loops` or `Roadmap`, unless that is a loop's own heading.
    """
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


def _is_about_loops(line: Line) -> bool:
    return line.key.is_a("loop") or line.key.is_a("key cadence")


def _in_fence(document: Document, fence: list[Line]) -> Iterator[Declaration]:
    from textwrap import dedent

    from loopstate.read.syntax import yaml_tree

    first, last = fence[0].number, fence[-1].number
    text = dedent("\n".join(document.raw_lines[first - 1 : last]))
    try:
        root = yaml_tree.load(text, first)
    except yaml_tree.BadYaml as error:
        if any(line.key.is_a("loops") and not line.value for line in fence):  # others hold anything
            document.report("bad-yaml", error.line, f"no loop is read from this fence: {error}")
        return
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


def sole_loop(
    page: Page, lines: list[Line], fields: list[Field], budgeted: set[str]
) -> Declaration | None:
    own = [field for field in fields if field.form != Form.CELL and not field.line.is_code]
    naming = next((field for field in own if _names_the_loop(field)), None)
    named = _from_field(naming) if naming else _from_bold_line(lines)
    declaration = named or _from_title(page, lines, budgeted)
    if declaration is None:
        return None
    declaration.fields += _first_of_each(own, declaration.line)
    is_known = declaration.is_standard or loop_id(declaration.name) in budgeted
    # "Loop name" and "Active loop" are plain, but "Loop" alone is as often a glossary's entry.
    is_marked = naming and naming.label.has("loop") and len(naming.label) > 1
    if declaration.has_cadence or declaration.has_level or (named and is_known) or is_marked:
        return declaration
    return None


def _names_the_loop(field: Field) -> bool:
    label = field.label
    if not (label.has("loop", "name") and label.made_of("loop", "name", "live")):
        return False
    if field.form == Form.OVER and field.label_line.is_heading and not label.has("name"):
        return False
    if label.is_a("name") and not label.is_a("job", "key id"):
        return False  # "Type"
    value = field.line.lexicon.label(_written_name(field))
    is_a_name = 0 < value.size <= _LONGEST_NAME and not value.starts_with("nothing")
    return is_a_name and not starts_with_level(value) and not value.has("reports only")


def _written_name(field: Field) -> str:
    if field.value.startswith("`") and code_spans(field.value):
        return code_spans(field.value)[0]
    return re.split(r"[,，;；。]|\. ", field.value)[0]


def _from_field(naming: Field) -> Declaration:
    declaration = Declaration(_written_name(naming), naming.line)
    declaration.imply("key notes", " ".join(remarks(naming.value)))
    return declaration


def _from_bold_line(lines: list[Line]) -> Declaration | None:
    """Read a sole loop's name from the first words under "The active loop"."""
    for heading in lines:
        if not (heading.section and is_loop_list(heading)) or heading.is_title:
            continue
        line = heading.section[0]
        marked = re.match(r"\*\*(.{2,100}?)\*\*|`([^`]{2,60})`", line.text)
        if marked and line.kind == Kind.TEXT and is_name(marked[0], line):
            declaration = Declaration(marked[0], line)
            after_name = line.text[marked.end() :].partition(". ")[0].rstrip(".")
            if not after_name.lstrip().startswith(tuple("—–-:")):
                after_name = " ".join(remarks(line.text)[:1])
            declaration.imply_from_remark(after_name)
            return declaration
    return None


def _from_title(page: Page, lines: list[Line], budgeted: set[str]) -> Declaration | None:
    title = next((line for line in lines if line.is_heading), None)
    if title is None:
        return None
    for pattern in PATTERNS.values():
        if f"-{loop_id(pattern.name)}-" in f"-{loop_id(title.text)}-":
            return Declaration(pattern.name, title)
    parts = re.split(r" [—–|-] |[:：—]", plain(title.text))
    names = [part for part in parts if not _is_generic(part, title)]
    folder = posixpath.basename(posixpath.dirname(page.document.path))
    if len(budgeted) == 1 and not folder:
        (id,) = budgeted
        if not names or f"-{id}-" in f"-{loop_id(page.document.text)}-":
            names = [id]
    names = names or [folder]
    declaration = Declaration(names[0], title)
    declaration.is_named_after_title = True
    declaration.imply("key notes", " ".join(remarks(title.text)))
    if declaration.name:
        return declaration
    return None


def _is_generic(part: str, title: Line) -> bool:
    """Tell whether a part of a title is generic: `LOOP.md`, `Loop configuration`."""
    return part.lower().endswith(".md") or not title.lexicon.label(part).without("title")


def _first_of_each(fields: list[Field], naming: Line) -> list[Field]:
    """Keep the first field of each kind.

    Later levels and statuses are those of a plan, a role or a checklist.
    """
    kept = []
    has_level = False
    for field in fields:
        is_a_detail = field.line.parent is not None and field.line.is_item
        if is_a_detail or not _is_of_a_known_kind(field):
            continue
        if field.is_key("key status", "key enabled") and not loop_fields.is_state_file(field):
            if not _is_about_the_loop(field, naming):
                continue
        elif field.is_key("key level", "key phase") and has_level:
            continue
        if loop_fields.is_level(field):
            has_level = has_level or names_a_level(field.words)
        is_under_heading = field.form == Form.OVER and loop_fields.is_cadence(field)
        if is_under_heading and (
            not field.is_exactly("key cadence") or field.line.key.has("key cadence")
        ):
            continue
        kept.append(field)
    return kept


def _is_about_the_loop(status: Field, naming: Line) -> bool:
    section = status.label_line.heading
    if section is None or section.is_title or section is naming.heading:
        return True
    return section.label.has("loop", "key status")


def _is_of_a_known_kind(field: Field) -> bool:
    other_keys = ("key enabled", "key command", "key skill", "key aliases", "usual hours")
    is_main = loop_fields.is_cadence(field) or loop_fields.is_level(field)
    return is_main or loop_fields.is_state_file(field) or field.is_exactly(*other_keys)
