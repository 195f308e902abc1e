"""What git's reflogs say was done in a clone. They are read as files, which starts no git."""

from __future__ import annotations

import os
import re

_TAIL = 1 << 18  # bytes
_ENTRY = rb"(?m)^[0-9a-f]+ ([0-9a-f]+) [^\t\n]* (\d+) [+-]\d+\t(.*)$"
_MAKES_A_COMMIT = (
    rb"(?:commit|cherry-pick|revert|am)\b|[^:]*\((?:pick|reword|squash|fixup|continue)\):"
    rb"|[^:]*: Merge made"
)


def commits_made(git_dir: str, since: float) -> list[str]:
    """The commits that were made, and not merely fetched, in the worktree of this git directory."""
    entries = _entries(f"{git_dir}/logs/HEAD", since) or []
    return [commit.decode() for commit, action in entries if re.match(_MAKES_A_COMMIT, action)]


def was_only_fetched(git_dir: str, ref: str, old_tip: str) -> bool:
    """Whether the reflog of a remote's branch shows no push from here since it had that tip."""
    entries = _entries(f"{git_dir}/logs/{ref}", since=0)
    for commit, action in reversed(entries or []):
        if commit == old_tip.encode():
            break
        if action == b"update by push":
            return False
    return entries is not None


def _entries(path: str, since: float) -> list[tuple[bytes, bytes]] | None:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL))
            found = re.findall(_ENTRY, file.read())
    except OSError:
        return None
    return [(commit, action) for commit, at, action in found if int(at) >= int(since)]
