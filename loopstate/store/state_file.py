"""Our own lines in STATE.md: Human Inbox items and pauses."""

from __future__ import annotations

import re

from loopstate.model.mirror import MARK, front_matter_end, split_lines
from loopstate.model.places import Edit
from loopstate.model.wording import markdown_text

_TITLE = b"# Loop state\n"


def add_inbox_item(data: bytes | None, text: str, tag: str) -> bytes:
    bom, lines, ending = split_lines(data or _TITLE)
    marker = MARK + tag.encode() + b" -->"
    if any(marker in line and line.startswith(b"- [ ]") for line in lines):
        return data or b""
    if lines and not lines[-1].endswith((b"\n", b"\r")):
        lines[-1] += ending
    pattern = rb"(?i)#{1,6} .*(?:inbox|" + "收件箱".encode() + b")"
    index = next((i for i, line in enumerate(lines) if re.match(pattern, line)), None)
    if index is None:
        lines += [ending, b"## Human Inbox" + ending]
        index = len(lines) - 1
    item = b"- [ ] " + markdown_text(text).encode() + b" " + marker + ending
    if lines[index + 1 : index + 2] == [ending]:
        following = b"".join(lines[index + 2 : index + 3])
        lines[index + 2 : index + 2] = [item] if following[:2] in (b"- ", b"") else [item, ending]
    else:
        lines[index + 1 : index + 1] = [ending, item]
    return bom + b"".join(lines)


def close_inbox_items(data: bytes | None, tag_prefix: str) -> bytes | None:
    marker = re.escape(MARK + tag_prefix.encode())
    return data and re.sub(rb"(?<![^\r\n])- \[ \](?=[^\r\n]*" + marker + b")", b"- [x]", data)


def add_pause(data: bytes | None, key: str, reason: str) -> bytes:
    """Put the flag at the top, where people see it and no example or comment can enclose it."""
    bom, lines, ending = split_lines(data or _TITLE)
    index = (front_matter_end(lines) or -1) + 1
    if lines[index:] and lines[index].startswith(b"# ") and lines[index].endswith((b"\n", b"\r")):
        index += 1
    remark = f" — {markdown_text(reason)}" if reason else ""
    lines.insert(index, f"{key}: true{remark} ".encode() + MARK + b"pause -->" + ending)
    return bom + b"".join(lines)


def apply_edits(data: bytes | None, edits: list[tuple[int, Edit]]) -> bytes | None:
    """Apply each edit to its line, if the line still allows it. One of our pauses is removed."""
    if data is None:
        return None
    bom, lines, ending = split_lines(data)
    for number, edit in sorted(edits, key=lambda pair: -pair[0]):
        if number > len(lines):
            continue
        line, old = lines[number - 1], edit.old.encode()
        if MARK + b"pause" in line:
            del lines[number - 1]
        elif not old:
            indent = line[: len(line) - len(line.lstrip(b" >"))]
            lines.insert(number, indent + edit.new.encode() + ending)
        else:
            # The value's own words may also stand in its key, as in `paused: paused`.
            start = line.find(old, max(0, line.find(b":")))
            if (start := start if start >= 0 else line.find(old)) >= 0:
                lines[number - 1] = line[:start] + edit.new.encode() + line[start + len(old) :]
    return bom + b"".join(lines)
