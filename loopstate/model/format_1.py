"""Read what version 0.1.0 left in users' files. Its ledger is read by `store/format.py`.

It wrote a *mirror* of each lease into a state file:

    acting_on: "fix/auth"
    loopstate_lease: {"number": 7, "targets": ["fix/auth"], "paths": [], ...}

The second line holds all that is needed to recognise the first, so an `acting_on` that someone has
edited is theirs, and stays.
"""

from __future__ import annotations

import json
import re

from loopstate.model.places import Edit
from loopstate.model.text_lines import split_lines

MIRROR_KEY = "loopstate_lease"
MIRROR_REMOVAL = Edit(old=MIRROR_KEY, new="")  # the repair that takes a file's mirrors out
_PREFIX = MIRROR_KEY.encode() + b": "
_SET_ASIDE = b"#loopstate# "  # it put this before an empty `acting_on` of the user's
_INBOX_MARK = rb"<!-- loopstate:(breaker|collision|land|once|artifact):(\S{1,300}) -->"
_ITEM_KINDS = {"land": "landing", "once": "unknown-operation", "artifact": "artifact-conflict"}


def first_mirror(data: bytes) -> int | None:
    """Find the number of the line on which the file's first mirror starts."""
    if _PREFIX not in data:
        return None
    indexes = _mirror_lines(split_lines(data)[1])
    return min(indexes) + 1 if indexes else None


def with_mirrors_blanked(data: bytes) -> bytes:
    """Put empty lines in place of a file's mirrors, so that the others keep their numbers."""
    bom, lines, ending = split_lines(data)
    for index in _mirror_lines(lines):
        lines[index] = ending
    return bom + b"".join(lines)


def without_mirrors(data: bytes) -> bytes | None:
    """Return a file as it was before its mirrors, or None if a mirror was all of it."""
    bom, lines, _ = split_lines(data)
    ours = _mirror_lines(lines)
    kept = [line.removeprefix(_SET_ASIDE) for i, line in enumerate(lines) if i not in ours]
    if not kept and b'"made": "file"' in data:
        return None
    return bom + b"".join(kept)


def _mirror_lines(lines: list[bytes]) -> set[int]:
    found: set[int] = set()
    claims: dict[bytes, int] = {}  # the newest line with each `acting_on` value
    for index, line in enumerate(lines):
        if line.startswith((b"acting_on: ", b"also_acting_on: ")):
            claims[line.partition(b": ")[2].strip()] = index
        value = _claimed_value(line)
        if value is None:
            continue
        start = index
        found.add(index)
        if value in claims:
            found.add(claims[value])
            if claims.pop(value) == index - 1:
                start = index - 1
        around = [lines[start - 1], *lines[index + 1 : index + 2]]
        if b'"made":' in line and [each.rstrip() for each in around] == [b"---", b"---"]:
            found |= {start - 1, index + 1}  # the front matter was made for it
    return found


def _claimed_value(line: bytes) -> bytes | None:
    """Work out from a mirror's second line the value that its first line was given."""
    if not line.startswith(_PREFIX):
        return None
    try:
        lease = json.loads(line.removeprefix(_PREFIX))
        things = lease["targets"] + lease["paths"]
        value = things[0] if len(things) == 1 else things
        return json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def kind_apart(error: str) -> tuple[str, str]:
    """Split a logged error from the digest that ended it, as in `(kind kkqbgf)`."""
    words, mark, kind = error.rpartition(" (kind ")
    if mark and " exited with " in words and len(kind) == len("kkqbgf)"):
        return words, kind[:-1]
    return error, ""


def inbox_mark(line: bytes) -> tuple[str, bytes, bytes] | None:
    """Find the comment that ended an inbox line: its item's kind, itself, and the words before."""
    match = re.search(_INBOX_MARK, line)
    if not match:
        return None
    kind = match[1].decode()
    return _ITEM_KINDS.get(kind, kind), match[0], line[: match.start()]
