"""Edits of loop files: our own pauses, and repairs of single lines."""

from __future__ import annotations

from loopstate.model import format_1
from loopstate.model.places import Edit
from loopstate.model.text_lines import front_matter_end, split_lines
from loopstate.model.wording import markdown_text

TITLE = b"# Loop state\n"
_PAUSE_MARK = b"<!-- loopstate:pause"


def end_last_line(lines: list[bytes], ending: bytes) -> None:
    if lines and not lines[-1].endswith((b"\n", b"\r")):
        lines[-1] += ending


def add_pause(data: bytes | None, key: str, reason: str, pause_id: str = "") -> bytes:
    """Put the flag at the top, where people see it and no example or comment can enclose it."""
    bom, lines, ending = split_lines(data or TITLE)
    end_last_line(lines, ending)
    end = front_matter_end(lines)
    index = 0 if end is None else end + 1
    if index < len(lines) and lines[index].startswith(b"# "):
        index += 1
    flag = f"{key}: true"
    if reason:
        flag += f" — {markdown_text(reason)}"
    lines.insert(index, b" ".join((flag.encode(), _PAUSE_MARK, pause_id.encode(), b"-->" + ending)))
    return bom + b"".join(lines)


def remove_pauses(data: bytes | None, ids: set[str]) -> bytes | None:
    if data is None:
        return None
    bom, lines, _ = split_lines(data)
    marks = [b" ".join((_PAUSE_MARK, id.encode(), b"-->")) for id in ids]
    return bom + b"".join(line for line in lines if not any(mark in line for mark in marks))


def apply_edits(data: bytes | None, edits: list[tuple[int, Edit]]) -> bytes | None:
    """Apply each edit to the line of that number, if the line still allows it."""
    if data is None:
        return None
    bom, lines, ending = split_lines(data)
    for number, edit in sorted(edits, key=lambda pair: -pair[0]):
        if number <= len(lines) and edit != format_1.MIRROR_REMOVAL:
            lines[number - 1 : number] = _edited(lines[number - 1], edit, ending)
    data = bom + b"".join(lines)
    if any(edit == format_1.MIRROR_REMOVAL for _, edit in edits):
        return format_1.without_mirrors(data)
    return data


def _edited(line: bytes, edit: Edit, ending: bytes) -> list[bytes]:
    """Apply an edit to a line, and list the lines that take its place."""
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
