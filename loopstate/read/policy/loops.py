"""The loops that LOOP.md declares in prose. Weaker forms count only if there is no plainer one."""

from __future__ import annotations

from loopstate.read.page import Page
from loopstate.read.policy.declarations import Declaration, is_loop_list
from loopstate.read.policy.loop_fences import from_fences
from loopstate.read.policy.loop_sections import ListItems, from_headings, from_slash_loop
from loopstate.read.policy.loop_tables import LoopTable
from loopstate.read.policy.sole_loop import sole_loop
from loopstate.read.syntax.fields import Field
from loopstate.read.syntax.lines import Line
from loopstate.read.values.levels import levels_named
from loopstate.read.values.targets import is_nothing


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
