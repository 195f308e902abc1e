"""Add settings to LOOP.md's front matter. The user's lines stay as they are, comments and all."""

from __future__ import annotations

import json
import re

from loopstate.model.errors import LoopstateError
from loopstate.model.names import POLICY_FILE
from loopstate.model.text_lines import split_lines
from loopstate.read.syntax.document import Document


def as_text(value: str) -> str:
    """Spell a text for YAML, with quotes unless it is plainly safe without them."""
    if re.fullmatch(r"[A-Za-z0-9.][\w./=-]*(?: [\w./=&-]+)*", value):
        return value
    return json.dumps(value, ensure_ascii=False)


def as_list(values: list[str]) -> str:
    return f"[{', '.join(map(as_text, values))}]"


def with_settings(data: bytes | None, top: str, loops: str) -> bytes:
    """Add lines at the top level, and lines under `loops`."""
    before = Document(POLICY_FILE, data or b"").front
    changed = _with_lines(data or b"", top, loops, has_settings=bool(before))
    after = Document(POLICY_FILE, changed).front
    if not after.keys() >= before.keys():
        raise LoopstateError(
            f"{POLICY_FILE}: cannot add to front matter that has its keys or its loops in braces. "
            f"Put this under `loops`:\n{loops}"
        )
    return changed


def _with_lines(data: bytes, top: str, loops: str, has_settings: bool) -> bytes:
    bom, lines, ending = split_lines(data)
    fences = [number for number, line in enumerate(lines) if re.fullmatch(rb"-{3,}\s*", line)]
    if len(fences) < 2 or not has_settings:
        lines[:0] = [b"---" + ending] * 2
        fences = [0, 1]
    end = fences[1]
    keys = [number for number in range(end) if lines[number].lower().startswith(b"loops:")]
    if not keys:
        lines.insert(end, b"loops:" + ending)
        keys = [end]
        end += 1
    key = keys[0]
    indent = _indent_under(lines[key + 1 : end])
    after_loops = _end_of_block(lines, key, end)
    lines[after_loops:after_loops] = [
        indent + each + ending for each in loops.encode().splitlines()
    ]
    while lines[key - 1].startswith(b"#"):  # that comment is about `loops`
        key -= 1
    lines[key:key] = [each + ending for each in top.encode().splitlines()]
    return bom + b"".join(lines)


def _end_of_block(lines: list[bytes], key: int, end: int) -> int:
    """Find the line after the last one that is indented under a key."""
    last = key
    for number in range(key + 1, end):
        line = lines[number]
        if line.startswith(b" ") and line.strip():
            last = number
        elif line.strip() and not line.startswith(b"#"):
            break
    return last + 1


def _indent_under(lines: list[bytes]) -> bytes:
    for line in lines:
        if line.strip() and not line.lstrip().startswith(b"#"):
            return line[: len(line) - len(line.lstrip(b" "))] or b"  "
    return b"  "
