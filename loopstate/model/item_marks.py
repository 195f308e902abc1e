"""The mark that ends each of our inbox lines in a state file.

It is visible, because an agent that rewrites the file keeps words and drops comments.
"""

from __future__ import annotations

import re

from loopstate.model.inbox import Item, ItemKind, short_digest
from loopstate.model.record import Record

_MARK = rb"\(loopstate: ([\w:/.-]{1,200}) ([0-9a-f]{8})\)(?!.*\(loopstate: )"
# Format 1 has a comment with a tag, whose first word is the kind.
_FORMAT_1_MARK = rb"<!-- loopstate:(breaker|collision|land|once|artifact):(\S{1,300}) -->"
_FORMAT_1_KINDS = {
    "land": ItemKind.LANDING,
    "once": ItemKind.UNKNOWN_OPERATION,
    "artifact": ItemKind.ARTIFACT,
}


class ItemMark(Record):
    kind: str
    id: str
    words: bytes  # all that stands before the mark


def mark_of(item: Item) -> str:
    return f"(loopstate: {item.kind} {item.id})"


def found_in(line: bytes) -> ItemMark | None:
    if b"loopstate:" not in line:
        return None
    match = re.search(_MARK, line)
    if match:
        return ItemMark(match[1].decode(), match[2].decode(), line[: match.start()])
    match = re.search(_FORMAT_1_MARK, line)
    if not match:
        return None
    kind = match[1].decode()
    id = short_digest(match[0].decode(errors="replace"))
    return ItemMark(str(_FORMAT_1_KINDS.get(kind, kind)), id, line[: match.start()])
