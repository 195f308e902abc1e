"""The PyYAML adapter: YAML as text, lists and mappings that know their lines.

Nothing is typed implicitly, so `22:00` stays a time and `no` a word.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

import yaml

from loopstate.model.places import Edit, Place, Problem

MAX_DEPTH = 32
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TOO_DEEP = f"it nests over {MAX_DEPTH} deep; flatten it"


class BadYaml(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Node:
    def __init__(self, line: int, value: str | list[Node] | dict[str, Node]) -> None:
        self.line = line
        self.value = value

    @property
    def items(self) -> list[Node]:
        if isinstance(self.value, list):
            return self.value
        return [self]

    @property
    def mapping(self) -> dict[str, Node]:
        if isinstance(self.value, dict):
            return self.value
        return {}

    @property
    def text(self) -> str:
        if isinstance(self.value, str):
            return self.value
        return ""


def load(text: str, first_line: int) -> Node:
    try:
        _refuse_what_explodes(text, first_line)
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, first_line) from None
    except yaml.YAMLError as error:
        raise BadYaml(first_line, f"{str(error).splitlines()[0]}; remove it") from None
    if root is None:
        return Node(first_line, {})
    return _convert(root, first_line)


class _Dumper(yaml.SafeDumper):
    """A writer of YAML with one key on each line, and each list on the line of its key."""

    def represent_list(self, data: Iterable[object]) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)


def dump(settings: dict[str, object]) -> str:
    _Dumper.add_representer(list, _Dumper.represent_list)
    return yaml.dump(settings, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _refuse_what_explodes(text: str, first_line: int) -> None:
    depth = 0
    for event in yaml.parse(text, _LOADER):
        line = first_line
        if event.start_mark:
            line += event.start_mark.line
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.AliasEvent):
            raise BadYaml(line, "aliases are not supported; write the value out, or quote the *")
        if depth > MAX_DEPTH:
            raise BadYaml(line, _TOO_DEEP)


def _explained(error: yaml.MarkedYAMLError, first_line: int) -> BadYaml:
    mark = error.problem_mark
    if "flow" in (error.context or ""):
        mark = error.context_mark  # where the bracket opens
    hint = "quote a value that starts with * or holds a colon, and close each bracket and quote"
    if "cannot start any token" in (error.problem or ""):
        hint = "indent with spaces, not tabs, and quote a value that starts with @, ` or %"
    if "depth" in (error.problem or ""):
        hint = _TOO_DEEP
    line = first_line
    if mark:
        line += mark.line
    return BadYaml(line, f"{error.problem}; {hint}")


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
    if "#" not in text:
        return text, []
    lines = text.split("\n")
    problems = []
    holds_targets = False
    for index, line in enumerate(lines):
        key = re.match(r"\s*([\w -]+):(?=\s|$)", line)
        if key:
            holds_targets = re.fullmatch(r"(?i)acting[_ -]?on|targets", key[1]) is not None
        start = key or re.match(r"\s*- ", line)
        if not (holds_targets and start):
            continue
        edit = _quoting(line[start.end() :])
        if edit:
            lines[index] = line.replace(edit.old, edit.new, 1)
            message = f"other YAML readers take the # in {edit.old} for a comment; write {edit.new}"
            place = Place(path, first_line + index)
            problems.append(Problem("unquoted-hash", place, message, fix=edit))
    return "\n".join(lines), problems


def _quoting(value: str) -> Edit | None:
    value = re.split(r"\s#(?!\d)", value)[0].strip()  # without a real comment
    outside_quotes = re.sub(r"\"[^\"]*\"|'[^']*'", "x", value)
    if not re.search(r"(?:^|[\s,\[])#\d", outside_quotes) or value[0] in "\"'":
        return None
    if value.startswith("[") and value.endswith("]"):
        items = [_quoted(item.strip()) for item in value[1:-1].split(",")]
        return Edit(value, f"[{', '.join(items)}]")
    return Edit(value, _quoted(value))


def _quoted(text: str) -> str:
    if text[:1] in "\"'":
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
