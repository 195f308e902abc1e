"""Append to the run log, and find out which of our lines it holds."""

from __future__ import annotations

import errno
import os
from collections import Counter

from xxhash import xxh3_64_hexdigest

from loopstate.model.record import Record
from loopstate.store.log_lines import addition, ids_in, line_id
from loopstate.system import files

_BLOCK = 1 << 20
_ANCHOR = 1 << 16  # bytes


class Bookmark(Record):
    """The end of the log at one moment. While the same bytes end there, nothing is missing."""

    size: int
    anchor: str  # a digest of the bytes before that point


def append(path: str, lines: list[str]) -> None:
    """Add whole lines in one write, or add nothing."""
    while lines:
        with open(path, "a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            if not size:
                files.share_with_group(path)
            file.seek(max(0, size - 4096))
            data = addition(file.read(4096), lines)
            written = file.write(data)
            if written < len(data):
                file.truncate(file.tell() - written)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
            os.fsync(file.fileno())
            if os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(file.fileno())):
                return
        # An editor or a checkout has replaced the file meanwhile, so we wrote to the old one.
        lines = absent(lines, [path])


def count_ids(wanted: set[bytes], path: str) -> Counter[bytes]:
    """Count how often a file holds each of these lines."""
    counts: Counter[bytes] = Counter()
    if not wanted or not os.path.isfile(path):
        return counts
    with open(path, "rb") as file:
        for block in iter(lambda: file.read(_BLOCK) + file.readline(), b""):
            counts.update(filter(wanted.__contains__, ids_in(block)))
    return counts


def absent(lines: list[str], paths: list[str]) -> list[str]:
    """List the lines that none of the files holds."""
    by_id = {line_id(line): line for line in lines}
    for path in reversed(paths):  # the newest file is the likeliest
        for found in count_ids(set(by_id), path):
            del by_id[found]
    return list(by_id.values())


def bookmark(path: str) -> Bookmark:
    if not os.path.isfile(path):
        return Bookmark(0, xxh3_64_hexdigest(b""))
    with open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _ANCHOR))
        return Bookmark(size, xxh3_64_hexdigest(file.read(min(size, _ANCHOR))))


def has_only_others_entries_after(path: str, mark: Bookmark) -> bool:
    """Say whether the log is as it was at the bookmark, but for agents' appended entries."""
    if not os.path.isfile(path):
        return mark.size == 0
    with open(path, "rb") as file:
        file.seek(max(0, mark.size - _ANCHOR))
        if xxh3_64_hexdigest(file.read(min(mark.size, _ANCHOR))) != mark.anchor:
            return False
        added = file.read(_BLOCK)
    return not added or (len(added) < _BLOCK and not ids_in(added))
