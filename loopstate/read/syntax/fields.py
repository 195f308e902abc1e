"""Every labelled value of a file as one stream, whatever form it is written in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from loopstate.model.word import Word
from loopstate.read.lexicon.words import Words
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.lines import Kind, Line, split_pair
from loopstate.read.syntax.tables import Table

_LONGEST_LABEL = 4  # words, of one that stands over its value
_MOST_EXTRA_WORDS = 2  # beside the word that gives a key its meaning, as in "Cadence target"


class Form(Word):
    PAIR = "key: value"
    DASHED = "**key** — value"
    OVER = "a label or a heading over its value"
    CELL = "a cell under its column's header"
    ROW = "a row's second cell, beside its first"
    IMPLIED = "a value whose position says what it is"


class Field:
    def __init__(self, name: str, value: str, line: Line, form: Form) -> None:
        self.name = name  # the label, as it is written
        self.value = value
        self.line = line  # of the value
        self.form = form
        self.label_line = line
        self.table: Table | None = None
        self.column = 0
        self.row_name = ""  # in a table, its row's cell in the column of names
        self.role = ""  # the group of keys that it counts as, whatever its label
        self.loop: str | None = None  # the name of the loop whose declaration it is part of

    @classmethod
    def implied(cls, role: str, value: str, line: Line) -> Field:
        field = cls("", value, line, Form.IMPLIED)
        field.role = role
        return field

    @cached_property
    def label(self) -> Words:
        return self.line.lexicon.label(self.name)

    @cached_property
    def words(self) -> Words:
        """The words of its value, with any lines that the value was wrapped onto."""
        return self.line.lexicon.words(self.whole_value)

    @cached_property
    def whole_value(self) -> str:
        if not self.line.text.endswith(self.value) or self.line.in_table:
            return self.value
        wrapped = [line.text for line in self.line.wrapped_lines[1:] if not line.flush]
        return " ".join([self.value, *wrapped])

    def is_key(self, *groups: str) -> bool:
        """Tell whether its label is one of these keys.

        It may have a word that does not change it.
        """
        if self.role:
            return self.role in groups
        return is_key(self.label, *groups)

    def is_exactly(self, *groups: str) -> bool:
        """Tell whether its label is exactly one of these keys.

        Only words such as "current" and "loop" may stand beside it.
        """
        if self.role:
            return self.role in groups
        return self.label.has(*groups) and self.label.made_of(*groups, "loop", "filler")


def is_key(label: Words, *groups: str) -> bool:
    if not label.has(*groups):
        return False
    extra = label.without(*groups, "filler")
    return extra.size <= _MOST_EXTRA_WORDS and not label.has("other key", "other subject")


def fields_of(document: Document) -> list[Field]:
    """List a document's fields, in the file's order.

    Examples are among them: their lines say so.
    """
    found: list[Field] = []
    for line in [*document.front_lines, *document.lines]:
        if not line.in_table:
            found += _of_line(line)
    for table in document.tables:
        found += _of_table(table)
    return sorted(found, key=lambda field: field.line.number)


def _of_line(line: Line) -> Iterator[Field]:
    if line.value:
        for name, value in _pairs(line):
            yield Field(name, value, line, Form.PAIR)
        return
    if line.text.startswith(("**", "`")):
        dashed = re.match(r"(\*\*[^*]+\*\*|`[^`]+`) ?(?:[—–→]|-+>?) (.+)", line.text)
        if dashed:
            yield Field(dashed[1], dashed[2], line, Form.DASHED)
            return
    below = _value_below(line)
    if below and line.label.size <= _LONGEST_LABEL:
        field = Field(line.pair[0] or line.text, below.text, below, Form.OVER)
        field.label_line = line
        yield field


def _pairs(line: Line) -> list[tuple[str, str]]:
    """Split a line into keys and values.

    One line may hold several, as in `Cadence: 1d · Level: L1`.
    """
    if line.kind == Kind.YAML or not any(colon in line.value for colon in (": ", ":*", "：")):
        return [line.pair]
    pairs: list[tuple[str, str]] = []
    parts = re.split(r"( [|·•] |[.,;，；。] ?(?=\*\*|[A-Z][a-z]+:))", line.text)
    for separator, part in zip(["", *parts[1::2]], parts[::2], strict=True):
        name, value = split_pair(part)
        if not pairs or (name and value and len(name.split()) <= _LONGEST_LABEL):
            pairs.append((name, value))
        else:
            pairs[-1] = (pairs[-1][0], pairs[-1][1] + separator + part)
    if not all(pairs[0]):
        return [line.pair]
    return pairs


def _value_below(line: Line) -> Line | None:
    if line.is_heading:
        candidates = line.section
    elif line.kind == Kind.YAML:
        return None
    elif line.ends_with_colon or (line.text.startswith("**") and line.text.endswith("**")):
        candidates = line.children
        if line.next:
            candidates = [line.next]
    else:
        return None
    if not candidates or candidates[0].in_table:
        return None
    return candidates[0]


def _of_table(table: Table) -> Iterator[Field]:
    name_column = table.name_column
    for row in table.rows:
        fields = []
        for index, name in enumerate(table.header.cells):
            if row[index]:
                fields.append(Field(name, row[index], row.line, Form.CELL))
                fields[-1].label = table.labels[index]
                fields[-1].column = index
        if row[0] and row[1]:
            fields.append(Field(row[0], row[1], row.line, Form.ROW))
        for field in fields:
            field.table = table
            field.row_name = row[name_column]
        yield from fields
    if len(table.header.cells) == 2 and all(table.header.cells):  # it may have no header at all
        yield Field(table.header[0], table.header[1], table.header.line, Form.ROW)
