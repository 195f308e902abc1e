"""A LOOP.md that is about one loop, which it names in a field, in bold, or in its title."""

from __future__ import annotations

import posixpath
import re

from loopstate.model.names import PATTERNS, loop_id
from loopstate.read.page import Page
from loopstate.read.policy import loop_fields
from loopstate.read.policy.declarations import Declaration, is_loop_list, is_name, names_a_level
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import code_spans, plain, remarks
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.values.levels import starts_with_level

_LONGEST_NAME = 8  # words


def sole_loop(
    page: Page, lines: list[Line], fields: list[Field], budgeted: set[str]
) -> Declaration | None:
    own = [field for field in fields if field.form != Form.CELL and not field.line.is_code]
    naming = next((field for field in own if _names_the_loop(field)), None)
    declaration = _from_bold_line(lines)
    if naming:
        declaration = _from_field(naming)
    is_named = declaration is not None
    declaration = declaration or _from_title(page, lines, budgeted)
    if declaration is None:
        return None
    declaration.fields += _first_of_each(own, declaration.line)
    if declaration.has_cadence or declaration.has_level:
        return declaration
    is_known = declaration.is_standard or loop_id(declaration.name) in budgeted
    is_plainly_named = naming is None or naming.label.has("loop")
    if is_named and (is_known or is_plainly_named):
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
    """The first words under "The active loop"."""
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
    """`LOOP.md`, `Loop configuration`."""
    return part.lower().endswith(".md") or not title.lexicon.label(part).without("title")


def _first_of_each(fields: list[Field], naming: Line) -> list[Field]:
    """Later levels and statuses are those of a plan, a role or a checklist."""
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
