"""Edits of loop files: our own Human Inbox items and pauses, and repairs of single lines."""

from __future__ import annotations

import re

from loopstate.model import old_mirrors
from loopstate.model.places import Edit
from loopstate.model.text_lines import OUR_MARK, front_matter_end, split_lines
from loopstate.model.wording import markdown_text

_TITLE = b"# Loop state\n"
_INBOX_HEADING = rb"(?i)#{1,6} .*(?:inbox|" + "收件箱".encode() + b")"
_OPEN_BOX = b"- [ ]"
_PAUSE_MARK = OUR_MARK + b"pause"


def add_inbox_item(data: bytes | None, text: str, tag: str) -> bytes:
    bom, lines, ending = split_lines(data or _TITLE)
    mark = OUR_MARK + tag.encode() + b" -->"
    if any(mark in line and line.startswith(_OPEN_BOX) for line in lines):
        return data or b""
    _end_last_line(lines, ending)
    below = _inbox_heading(lines, ending) + 1
    item = b" ".join((_OPEN_BOX, markdown_text(text).encode(), mark)) + ending
    if lines[below : below + 1] != [ending]:
        lines[below:below] = [ending, item]
    elif below + 1 == len(lines) or lines[below + 1].startswith(b"- "):
        lines.insert(below + 1, item)
    else:  # what follows is no list, and must not run on from the item
        lines[below + 1 : below + 1] = [item, ending]
    return bom + b"".join(lines)


def _end_last_line(lines: list[bytes], ending: bytes) -> None:
    if lines and not lines[-1].endswith((b"\n", b"\r")):
        lines[-1] += ending


def _inbox_heading(lines: list[bytes], ending: bytes) -> int:
    """The heading's index. A file that has none gets one."""
    for index, line in enumerate(lines):
        if re.match(_INBOX_HEADING, line):
            return index
    lines += [ending, b"## Human Inbox" + ending]
    return len(lines) - 1


def close_inbox_items(data: bytes | None, tag_prefix: str) -> bytes | None:
    if data is None:
        return None
    bom, lines, _ = split_lines(data)
    for index, line in enumerate(lines):
        if line.startswith(_OPEN_BOX) and OUR_MARK + tag_prefix.encode() in line:
            lines[index] = b"- [x]" + line.removeprefix(_OPEN_BOX)
    return bom + b"".join(lines)


def add_pause(data: bytes | None, key: str, reason: str, pause_id: str = "") -> bytes:
    """Put the flag at the top, where people see it and no example or comment can enclose it."""
    bom, lines, ending = split_lines(data or _TITLE)
    _end_last_line(lines, ending)
    end = front_matter_end(lines)
    index = 0 if end is None else end + 1
    if index < len(lines) and lines[index].startswith(b"# "):
        index += 1
    flag = f"{key}: true"
    if reason:
        flag += f" — {markdown_text(reason)}"
    lines.insert(index, b" ".join((flag.encode(), _PAUSE_MARK, pause_id.encode(), b"-->" + ending)))
    return bom + b"".join(lines)


def apply_edits(data: bytes | None, edits: list[tuple[int, Edit]]) -> bytes | None:
    """Apply each edit to the line of that number, if the line still allows it."""
    if data is None:
        return None
    bom, lines, ending = split_lines(data)
    for number, edit in sorted(edits, key=lambda pair: -pair[0]):
        if number <= len(lines) and edit != old_mirrors.REMOVAL:
            lines[number - 1 : number] = _edited(lines[number - 1], edit, ending)
    data = bom + b"".join(lines)
    if any(edit == old_mirrors.REMOVAL for _, edit in edits):
        return old_mirrors.removed(data)
    return data


def _edited(line: bytes, edit: Edit, ending: bytes) -> list[bytes]:
    """The lines that take a line's place."""
    if _PAUSE_MARK in line:  # a pause of ours is not switched off, but taken away
        return []
    old, new = edit.old.encode(), edit.new.encode()
    if not old:
        indent = line.removesuffix(line.lstrip(b" >"))
        return [line, indent + new + ending]
    # The value's own words may also stand in its key, as in `paused: paused`.
    key, colon, value = line.partition(b":")
    if old in value:
        return [key + colon + value.replace(old, new, 1)]
    return [line.replace(old, new, 1)]
