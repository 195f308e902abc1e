"""Join two versions of the run log, so that each entry of either stands once.

git's own union merge would fuse entries that take several lines, and double those that lie apart.
"""

from __future__ import annotations

from loopstate.read.runlog.scanner import MAX_ENTRY_LINES, nesting
from loopstate.store.log_lines import addition


def joined(base: bytes, first: bytes, second: bytes) -> bytes:
    """Return `first`, and after it what `second` has gained since `base`."""
    if same_lines(first, base):
        return second
    known = set(entries(base)) | set(entries(first))
    return extended(first, [entry for entry in entries(second) if entry not in known])


def extended(log: bytes, new_entries: list[str]) -> bytes:
    if not new_entries:
        return log
    return log + addition(log[-4096:], "\n".join(new_entries).split("\n"))


def same_lines(first: bytes, second: bytes) -> bool:
    """Say whether two texts have the same lines.

    A checkout may have other line ends than its commit.
    """
    return first.splitlines() == second.splitlines()


def entries(log: bytes) -> list[str]:
    """Split a log into its lines that are not blank, keeping a JSON object or a fence together."""
    found = []
    lines: list[str] = []
    depth = 0
    fenced = False
    for raw_line in log.splitlines():
        line = raw_line.decode(errors="surrogateescape")
        if lines and line.startswith('{"run_id"') and not fenced:  # what came before was cut short
            found.append("\n".join(lines))
            lines, depth = [], 0
        lines.append(line)
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif depth or not line.rstrip().endswith("}"):
            depth = max(0, depth + nesting(line))
        if not (depth or fenced) or len(lines) >= MAX_ENTRY_LINES:
            found.append("\n".join(lines))
            lines, depth = [], 0
    found += lines
    return [entry for entry in found if entry.strip()]
