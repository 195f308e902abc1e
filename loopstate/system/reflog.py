"""What git's reflogs say was done in a clone. Those that are files are read without git."""

from __future__ import annotations

import os
import re

from loopstate.system.refs import has_reftable

_TAIL = 1 << 18  # bytes
_MOST_ENTRIES = 2000  # about as many as that tail holds
_FILE_ENTRY = rb"(?m)^[0-9a-f]+ ([0-9a-f]+) [^\t\n]* (\d+) [+-]\d+\t(.*)$"
_SHOWN_ENTRY = rb"(?m)^([0-9a-f]+) [^ ]*@\{(\d+)\} (.*)$"
_MAKES_A_COMMIT = (
    rb"(?:commit|cherry-pick|revert|am)\b|[^:]*\((?:pick|reword|squash|fixup|continue)\):"
    rb"|[^:]*: Merge made"
)


def commits_made(git_dir: str, since: float) -> list[str]:
    """List the commits that were made, and not merely fetched, in this git directory's worktree."""
    entries = _entries(git_dir, "HEAD", since) or []
    return [commit.decode() for commit, action in entries if re.match(_MAKES_A_COMMIT, action)]


def was_only_fetched(git_dir: str, ref: str, old_tip: str) -> bool:
    """Say whether the reflog of a remote's branch shows no push from here since it had that tip."""
    entries = _entries(git_dir, ref, since=0)
    for commit, action in reversed(entries or []):
        if commit == old_tip.encode():
            break
        if action == b"update by push":
            return False
    return entries is not None


def _entries(git_dir: str, ref: str, since: float) -> list[tuple[bytes, bytes]] | None:
    """List a ref's reflog entries since a time, oldest first, or give None if it has no reflog."""
    if has_reftable(git_dir):
        found = _from_git(git_dir, ref)
    else:
        found = _from_file(f"{git_dir}/logs/{ref}")
    if found is None:
        return None
    return [(commit, action) for commit, at, action in found if int(at) >= int(since)]


def _from_file(path: str) -> list[tuple[bytes, bytes, bytes]] | None:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL))
            return re.findall(_FILE_ENTRY, file.read())
    except OSError:
        return None


def _from_git(git_dir: str, ref: str) -> list[tuple[bytes, bytes, bytes]] | None:
    """Read a ref's reflog by asking git.

    No plumbing shows a reflog's messages, so the options overrule the user's `log` settings.
    """
    from loopstate.system.git import git

    form = ("--format=%H %gd %gs", "--date=unix", "--no-show-signature", "--encoding=UTF-8")
    walk = ("log", "--walk-reflogs", f"-{_MOST_ENTRIES}", *form, ref, "--")
    shown = git(git_dir, f"--git-dir={git_dir}", *walk, check=False).stdout
    return re.findall(_SHOWN_ENTRY, shown)[::-1] or None
