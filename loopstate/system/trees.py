"""How two trees differ. Only git's plumbing is asked, since its other commands obey settings."""

from __future__ import annotations

import os

from loopstate.model.record import Record
from loopstate.system.git import git, git_text

# `.gitmodules` can hide a submodule even from the plumbing, unless an option says otherwise.
# With this one, a submodule differs only if its commit does. `submodule_changes` looks inside.
RAW = ("--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty")
LINK_MODE = "120000"
PIN_MODE = "160000"  # of a submodule
_FILE_MODES = ("100644", "100755")


class TreeEntry(Record):
    """What a tree has at one path. Both fields are zeros if it has nothing."""

    mode: str
    object: str

    @property
    def is_file(self) -> bool:
        return self.mode in _FILE_MODES

    @property
    def pin(self) -> str:
        """The commit that it names for a submodule, or ""."""
        return self.object if self.mode == PIN_MODE else ""


class Difference(Record):
    old: TreeEntry
    new: TreeEntry


Differences = dict[str, Difference]  # by path, from the top of the worktree


def between(top: str, old: str, new: str) -> Differences:
    return parse(git(top, "diff-tree", "-r", *RAW, old, new, "--").stdout)


def changed_by(top: str, commits: list[str]) -> list[tuple[str, Difference]]:
    """List each change of a path by any of these commits. None of them may be a merge."""
    if not commits:
        return []
    options = ("--stdin", "-r", "--root", "--no-commit-id", *RAW)
    request = "".join(f"{commit}\n" for commit in commits).encode()
    return _rows(git(top, "diff-tree", *options, input=request).stdout)


def empty(top: str) -> str:
    """Name the tree with no files, which depends on the repository's hash function."""
    return git_text(top, "hash-object", "-t", "tree", "--stdin")


def links(top: str, tree: str) -> dict[str, str]:
    """Return each link in a tree, with the blob that holds its target."""
    found = {}
    for row in fields(git(top, "ls-tree", "-r", "-z", tree).stdout):
        description, _, path = row.partition("\t")
        mode, _kind, blob = description.split()
        if mode == LINK_MODE:
            found[path] = blob
    return found


def parse(raw: bytes) -> Differences:
    """Read the output of a `diff-` command with the options in RAW."""
    return dict(_rows(raw))


def _rows(raw: bytes) -> list[tuple[str, Difference]]:
    parts = fields(raw)
    rows = []
    for description, path in zip(parts[::2], parts[1::2], strict=True):
        old_mode, new_mode, old, new, _status = description.removeprefix(":").split()
        rows.append((path, Difference(TreeEntry(old_mode, old), TreeEntry(new_mode, new))))
    return rows


def fields(output: bytes) -> list[str]:
    """Split the output of a command with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]
