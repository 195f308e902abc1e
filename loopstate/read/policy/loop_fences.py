"""Loops that are declared in a fenced block of YAML."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.read.policy.declarations import Declaration
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.lines import Kind, Line
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.read.syntax.yaml_tree import Node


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
