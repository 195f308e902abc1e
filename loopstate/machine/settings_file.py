"""The text of machine.yaml: read it, and change its list of repositories."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from loopstate.model.caps import CAP_KEYS, Cap
from loopstate.model.errors import LoopstateError
from loopstate.model.machine import MachineSettings
from loopstate.model.places import Place, Problem
from loopstate.model.wording import nearest
from loopstate.read.registry import LOOP_SETTINGS, SETTINGS
from loopstate.read.site import holds_loop_files
from loopstate.read.syntax import yaml_tree
from loopstate.read.syntax.yaml_tree import BadYaml, Node
from loopstate.system import files

_LIST = "repositories"
_KEYS = (_LIST, "timezone", "max_running", "headroom", "notify", *CAP_KEYS)
_LONGEST = 100_000  # bytes
_NEW_FILE = """\
# For all of these repositories together, this file also takes any cap, such as
# `weekly_usd: 50`, and `max_running`, `headroom` and `notify`.
timezone: {timezone}
"""


def read(path: str, data: bytes, last: MachineSettings) -> MachineSettings:
    """Read the settings. A damaged file gives the last ones, and stops all that either lists."""
    try:
        tree = _tree(data)
        if last.repositories and _LIST not in _by_key(tree):  # it may have been cut short
            raise BadYaml(1, f"its list is gone; put it back, or write `{_LIST}: []`")
        return _settings(path, tree)
    except BadYaml as error:
        damage = Problem("bad-value", Place(path, error.line), str(error), blocks=True)
    named = _folders_named_in(os.fsdecode(data[:_LONGEST]))
    return last.but(repositories=list(dict.fromkeys(last.repositories + named)), damage=damage)


def _folders_named_in(text: str) -> list[str]:
    paths = re.findall(r"""(?m)(?:^|[-:,\["'])[ \t]*([~/][^\r\n\0,\]"'#]*)""", text)
    return [root for root in map(_root_of, map(str.strip, paths)) if holds_loop_files(root)]


def _tree(data: bytes) -> Node:
    if len(data) > _LONGEST:
        raise BadYaml(1, f"it has over {_LONGEST:,} bytes; shorten it")
    try:
        tree = yaml_tree.load(data.decode("utf-8-sig"), first_line=1)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadYaml(line, "it is not UTF-8; save it as that") from None
    if tree.value and not tree.mapping:
        raise BadYaml(tree.line, f"write one `key: value` on each line, such as `{_LIST}: [...]`")
    return tree


def _settings(path: str, tree: Node) -> MachineSettings:
    settings = MachineSettings()
    for key, node in _by_key(tree).items():
        if key == _LIST:
            settings.repositories = list(dict.fromkeys(map(_root_in, _entries(node))))
        elif key not in CAP_KEYS:
            setattr(settings, key, _value(key, node))
        elif node.text.lower() != "none":
            place = Place(path, node.line)
            cap = Cap(None, *CAP_KEYS[key], _value(key, node), place, is_the_machines=True)
            settings.caps.append(cap)
    return settings


def _by_key(tree: Node) -> dict[str, Node]:
    """Name each setting by its key. Any other key is an error, since it may be a mistyped cap."""
    found = {}
    for spelled, node in tree.mapping.items():
        key = re.sub(r"[ -]|(?<=[a-z])(?=[A-Z])", "_", spelled).lower()
        if key not in _KEYS:
            hint = nearest(key, _KEYS) or f"; the keys here are {', '.join(_KEYS)}"
            raise BadYaml(node.line, f"unknown key `{spelled}`{hint}")
        if key in found:
            raise BadYaml(node.line, f"the key `{key}` appears twice; keep one")
        found[key] = node
    return found


def _value(key: str, node: Node) -> Any:
    setting = SETTINGS.get(key) or LOOP_SETTINGS[key]
    assert setting.parse
    try:
        value = setting.parse(node)
    except (ValueError, LoopstateError) as error:
        raise BadYaml(node.line, f"cannot read {key} {node.text!r}: {error}") from None
    if value is None:
        raise BadYaml(node.line, f"cannot read {key} {node.text!r}: write a figure, or none")
    return value


def _entries(node: Node) -> list[Node]:
    return [item for item in node.items if item.value != ""]


def _root_in(item: Node) -> str:
    if not os.path.isabs(os.path.expanduser(item.text)) or not item.text.isprintable():
        raise BadYaml(item.line, "write each repository as a path that starts with / or ~/")
    if re.search(r"\s-\s+[~/]", item.text):  # YAML joins a line that is indented too far
        raise BadYaml(item.line, "indent each repository's line as far as the first")
    return _root_of(item.text)


def _root_of(path: str) -> str:
    return files.real_path(os.path.expanduser(path))


def add(path: str, root: str, timezone: str) -> None:
    """List a repository. A new file gets this time zone."""
    new_file = _NEW_FILE.format(timezone=timezone).encode()
    files.make_folder(os.path.dirname(path), inside=None)
    files.splice(path, lambda data: _relisted(data or new_file, add=root))


def remove(path: str, root: str) -> None:
    files.splice(path, lambda data: data and _relisted(data, remove=root))


def _relisted(data: bytes, add: str = "", remove: str = "") -> bytes:
    """Change the list, and keep every other line and comment as it is."""
    by_key = _by_key(_tree(data))
    newline = "\r\n" if b"\r\n" in data else "\n"
    lines = re.split(r"\r?\n", data.decode().rstrip("\r\n"))
    if _LIST not in by_key:
        lines.append(f"{_LIST}:")
    node = by_key.get(_LIST) or Node(len(lines), "")
    entries = _entries(node)
    kept = [item for item in entries if _root_in(item) != remove]
    added = [add] if add else []
    head, _, value = lines[node.line - 1].partition(":")
    if value.partition("#")[0].strip():  # the list is on the key's own line
        paths = json.dumps([item.text for item in kept] + added, ensure_ascii=False)
        comment = re.search(r"\s+#[^\]]*$", value)
        lines[node.line - 1] = f"{head}: {paths}{comment[0] if comment else ''}"
    else:
        end = entries[-1].line if entries else node.line
        margin = lines[end - 1].partition("-")[0] if entries else "  "
        lines[end:end] = [f"{margin}- {json.dumps(each, ensure_ascii=False)}" for each in added]
        dropped = {item.line for item in entries if item not in kept}
        lines = [line for number, line in enumerate(lines, 1) if number not in dropped]
    changed = (newline.join(lines) + newline).encode()
    listed = read("", changed, MachineSettings())
    if listed.damage or set(listed.repositories) != {*map(_root_in, kept), *added}:
        raise LoopstateError(f"write `{_LIST}` in machine.yaml with one `- PATH` on each line")
    return changed
