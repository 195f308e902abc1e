"""Our lines under the Human Inbox of STATE.md."""

from __future__ import annotations

import re

from loopstate.model import inbox
from loopstate.model.clock import iso
from loopstate.model.inbox import Item, ItemKind
from loopstate.model.text_lines import split_lines
from loopstate.model.wording import markdown_text
from loopstate.store.state_file import TITLE, end_last_line

_HEADING = rb"(?i)#{1,6} .*(?:inbox|" + "收件箱".encode() + b")"
_BULLET_AND_BOX = rb"^(\s*(?:[-*+]|\d+[.)])\s+)(?:\[ \]\s+)?(?!\[[xX]\])"


def edited(data: bytes | None, add: list[Item], check: set[str], remove: set[str]) -> bytes | None:
    """Add, check and remove our lines in a file's bytes. `check` and `remove` hold items' ids."""
    if data is None and not add:
        return None
    bom, old_lines, ending = split_lines(data or TITLE)
    lines = []
    present = set()
    for line in old_lines:
        mark = inbox.mark_in(line)
        if not mark:
            lines.append(line)
        elif mark.id not in remove:
            present.add(mark.id)
            lines.append(_checked(line) if mark.id in check else line)
    new_lines = [_line(item) + ending for item in reversed(add) if item.id not in present]
    if new_lines:
        _insert(lines, new_lines, ending)
    return bom + b"".join(lines)


def with_line_checked(data: bytes | None, number: int) -> bytes | None:
    """Check the box on a line that somebody else wrote."""
    if data is None:
        return None
    bom, lines, _ = split_lines(data)
    if number <= len(lines):
        lines[number - 1] = _checked(lines[number - 1])
    return bom + b"".join(lines)


def _checked(line: bytes) -> bytes:
    return re.sub(_BULLET_AND_BOX, rb"\1[x] ", line)


def _line(item: Item) -> bytes:
    day = iso(item.since).partition("T")[0]
    text = f"{item.text} {item.step}".replace("`", '"')
    if item.kind == ItemKind.NOTE:
        text = f"{item.loop}: {item.text}" if item.loop else item.text
    words = markdown_text(text)
    return f"- [ ] {day} {words} {inbox.mark_of(item)}".encode()


def _insert(lines: list[bytes], new_lines: list[bytes], ending: bytes) -> None:
    end_last_line(lines, ending)
    below = _heading(lines, ending) + 1
    if lines[below : below + 1] != [ending]:
        lines.insert(below, ending)
    following = lines[below + 1 : below + 2]
    if following and not following[0].startswith(b"- "):  # it must not run on from our list
        new_lines = [*new_lines, ending]
    lines[below + 1 : below + 1] = new_lines


def _heading(lines: list[bytes], ending: bytes) -> int:
    """Find the index of the Human Inbox heading. A file that has none gets one."""
    for index, line in enumerate(lines):
        if re.match(_HEADING, line):
            return index
    lines += [ending, b"## Human Inbox" + ending]
    return len(lines) - 1
