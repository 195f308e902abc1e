"""The PyYAML adapter: YAML as text, lists and mappings that know their lines.

Nothing is typed implicitly, so `22:00` stays a time and `no` a word.
"""

from __future__ import annotations

import re

import yaml

from loopstate.model.places import Edit, Place, Problem

MAX_DEPTH = 32
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class BadYaml(ValueError):
    """Arguments: a line number and a message."""


class Node:
    def __init__(self, line: int, value: str | list[Node] | dict[str, Node]) -> None:
        self.line, self.value = line, value

    @property
    def items(self) -> list[Node]:
        return self.value if isinstance(self.value, list) else [self]

    @property
    def mapping(self) -> dict[str, Node]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""


def load(text: str, first_line: int) -> Node:
    try:
        depth = 0
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            line = first_line + (event.start_mark.line if event.start_mark else 0)
            if isinstance(event, yaml.AliasEvent):
                raise BadYaml(
                    line, "aliases are not supported; write the value out, or quote the *"
                )
            if depth > MAX_DEPTH:
                raise BadYaml(line, f"it nests over {MAX_DEPTH} deep; flatten it")
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "flow" in (error.context or "") else error.problem_mark
        hint = "quote a value that starts with * or holds a colon, and close each bracket and quote"
        if "depth" in (error.problem or ""):
            hint = f"it nests over {MAX_DEPTH} deep; flatten it"
        raise BadYaml(first_line + (mark.line if mark else 0), f"{error.problem}; {hint}") from None
    except yaml.YAMLError as error:
        raise BadYaml(first_line, f"{str(error).splitlines()[0]}; remove it") from None
    return _convert(root, first_line) if root else Node(first_line, {})


def _convert(node: yaml.Node, first_line: int) -> Node:
    line = first_line + node.start_mark.line
    if isinstance(node, yaml.SequenceNode):
        return Node(line, [_convert(item, first_line) for item in node.value])
    if not isinstance(node, yaml.MappingNode):
        return Node(line, node.value)
    mapping: dict[str, Node] = {}
    for key_node, value_node in node.value:
        key = _convert(key_node, first_line)
        if key.text in mapping:
            raise BadYaml(key.line, f"the key {key.text!r} appears twice; keep one")
        mapping[key.text] = Node(key.line, _convert(value_node, first_line).value)
    return Node(line, mapping)


def quote_hashes(text: str, path: str, first_line: int) -> tuple[str, list[Problem]]:
    """Read `acting_on: PR #318` as its author meant it. To YAML, the number is a comment."""
    lines, problems, inside = text.split("\n"), [], False
    for index, line in enumerate(lines):
        if key := re.match(r"\s*([\w -]+):(?=\s|$)", line):
            inside = re.fullmatch(r"(?i)acting[_ -]?on|targets", key[1]) is not None
        start = key or re.match(r"\s*- ", line)
        if not (inside and start and "#" in line):
            continue
        old = re.split(r"\s#(?!\d)", line[start.end() :])[0].strip()
        if not re.search(r"(?:^|[\s,\[])#\d", re.sub(r"\"[^\"]*\"|'[^']*'", "x", old)):
            continue
        if old.startswith("[") and old.endswith("]"):
            new = "[" + ", ".join(_quoted(item.strip()) for item in old[1:-1].split(",")) + "]"
        elif old[0] in "\"'":
            continue
        else:
            new = _quoted(old)
        lines[index] = line.replace(old, new, 1)
        message = f"other YAML readers take the # in {old} for a comment; write {new}"
        place = Place(path, first_line + index)
        problems.append(Problem("unquoted-hash", place, message, fix=Edit(old, new)))
    return "\n".join(lines), problems


def _quoted(text: str) -> str:
    return text if text[:1] in "\"'" else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
