"""A file's bytes as lines, so that an edit can keep its BOM, its line ends and all the rest."""

from __future__ import annotations

import re

BOM = b"\xef\xbb\xbf"


def split_lines(data: bytes) -> tuple[bytes, list[bytes], bytes]:
    """Split a file into its BOM, its lines with their ends, and the line end that it uses."""
    bom = BOM if data.startswith(BOM) else b""
    lines = data.removeprefix(BOM).splitlines(keepends=True)
    first = lines[0] if lines else b""
    ending = first.removeprefix(first.rstrip(b"\r\n"))
    return bom, lines, ending or b"\n"


def front_matter_end(lines: list[bytes]) -> int | None:
    """Find the index of the line that closes the front matter."""
    if not lines or lines[0].rstrip() != b"---":
        return None
    has_key = False
    for index, line in enumerate(lines[1:], start=1):
        if line.rstrip() == b"---":
            return index
        if has_key or not line.strip() or line.startswith(b"#"):
            continue
        if not re.match(rb"[\w\"'-]+ *:", line):
            return None  # the file merely opens with a rule
        has_key = True
    return None
