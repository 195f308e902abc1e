"""A lease, shown in a state file's front matter and taken out again byte for byte.

    acting_on: "fix/auth"
    loopstate_lease: {"number": 7, "expires": "2026-06-09T15:02:00Z", ...}

The second line holds all that is needed to recognise the first, so an `acting_on` that someone has
edited is no longer ours, and stays.
"""

from __future__ import annotations

import json
import re
from datetime import datetime

from loopstate.model.clock import iso
from loopstate.model.ledger import Lease

KEY = "loopstate_lease"
MARK = b"<!-- loopstate:"  # ends each of our other lines in a state file
BOM = b"\xef\xbb\xbf"
_PREFIX = KEY.encode() + b": "
_SET_ASIDE = b"#loopstate# "
_EMPTY = (b"none", b"null", b"~", b"[]", b'""', b"''", b"")


def split_lines(data: bytes) -> tuple[bytes, list[bytes], bytes]:
    """A file's BOM, its lines with their ends, and the line end that it uses."""
    lines = data.removeprefix(BOM).splitlines(keepends=True)
    ending = lines[0][len(lines[0].rstrip(b"\r\n")) :] if lines else b""
    return BOM if data.startswith(BOM) else b"", lines, ending or b"\n"


def front_matter_end(lines: list[bytes]) -> int | None:
    """The index of the line that closes the front matter."""
    if not lines or lines[0].rstrip() != b"---":
        return None
    end = next((i for i, line in enumerate(lines) if i and line.rstrip() == b"---"), None)
    first = next((line for line in lines[1:end] if line.strip() and line[:1] != b"#"), b"key:")
    return end if re.match(rb"[\w\"'-]+ *:", first) else None


def appearance(lease: Lease | None) -> str | None:
    """What the mirror shows of a lease. One without claims has no mirror."""
    return (
        f"{lease.id} {int(lease.expires or 0)} {lease.things}" if lease and lease.things else None
    )


def add(data: bytes | None, lease: Lease) -> bytes:
    """A file with the mirror in it. `data` has none, and is None for a file that is absent."""
    bom, lines, ending = split_lines(data or b"")
    facts: dict[str, object] = {
        "number": lease.number,
        "expires": iso(lease.expires or 0),
        "loop": lease.holder,
        "since": iso(lease.started),
        "run": lease.id,
        "reserved": lease.reserved,
        "targets": lease.targets,
        "paths": lease.paths,
    }
    key, end = b"acting_on", front_matter_end(lines)
    if end is None:
        facts["made"] = "file" if data is None else "block"
        lines[:0] = [b"---" + ending] * 2
    for index, line in enumerate(lines[: end or 0]):
        if line.startswith(b"acting_on:"):
            if line[10:].strip().lower() in _EMPTY and lines[index + 1][:2] not in (b"  ", b"- "):
                lines[index] = _SET_ASIDE + line
            else:
                key = b"also_acting_on"
    lines[1:1] = [key + _value(lease) + ending, _PREFIX + json.dumps(facts).encode() + ending]
    return bom + b"".join(lines)


def remove(data: bytes) -> tuple[bytes | None, Lease | None]:
    """A file without its mirror (None if the mirror was all of it), and the lease shown."""
    if _PREFIX not in data:
        return data, None
    bom, lines, _ = split_lines(data)
    index = next((i for i, line in enumerate(lines) if line.startswith(_PREFIX)), None)
    if index is None or not (found := _parse(lines[index][len(_PREFIX) :])):
        return data, None
    lease, made = found
    del lines[index]
    ours = (b"acting_on" + _value(lease), b"also_acting_on" + _value(lease))
    mine = next((i for i in range(index - 1, -1, -1) if lines[i].rstrip() in ours), None)
    if mine is not None:
        del lines[mine]
        index -= 1
        lines = [line.removeprefix(_SET_ASIDE) for line in lines]
    if made and index and [line.rstrip() for line in lines[index - 1 : index + 1]] == [b"---"] * 2:
        del lines[index - 1 : index + 1]
    return None if made == "file" and not lines else bom + b"".join(lines), lease


def _value(lease: Lease) -> bytes:
    things = lease.things
    return (
        b": " + json.dumps(things[0] if len(things) == 1 else things, ensure_ascii=False).encode()
    )


def _parse(text: bytes) -> tuple[Lease, str] | None:
    try:
        facts = json.loads(text)
        since, expires = (
            datetime.fromisoformat(facts[k]).timestamp() for k in ("since", "expires")
        )
        lease = Lease(
            holder=str(facts["loop"]),
            targets=[str(target) for target in facts["targets"]],
            paths=[str(path) for path in facts["paths"]],
            since=since,
            expires=expires,
            ttl=expires - since,
            number=int(facts["number"]),
            id=str(facts["run"]),
            reserved=int(facts["reserved"]),
        )
    except (ValueError, KeyError, TypeError):
        return None
    return lease, facts.get("made", "")
