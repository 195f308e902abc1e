"""What a merge changes of its own, besides what it carries from its parents.

The merge is worked out here, path by path. git's own would obey the merge drivers and the rename
settings of whoever made it.
"""

from __future__ import annotations

import itertools
import tempfile
from pathlib import Path

from loopstate.system import trees
from loopstate.system.git import git, git_text
from loopstate.system.trees import Difference, Differences, TreeEntry


def own_paths(top: str, parents: list[str], result: Differences) -> set[str]:
    """List the paths that had a conflict, or end up otherwise than a plain merge leaves them.

    `result` is how the merge differs from its first parent. Where parents have several merge
    bases, a path is carried if any of them explains it.
    """
    bases = [_bases(top, parents[count], parents[:count]) for count in range(1, len(parents))]
    readings = [_unexplained(top, parents, each, result) for each in itertools.product(*bases)]
    return set.intersection(*readings)


def _bases(top: str, parent: str, earlier: list[str]) -> list[str]:
    found = git_text(top, "merge-base", "--all", parent, *earlier, check=False).split()
    return found or [trees.empty(top)]  # the histories are unrelated


def _unexplained(
    top: str, parents: list[str], bases: tuple[str, ...], result: Differences
) -> set[str]:
    first, *others = parents
    brought: dict[str, list[Difference]] = {}
    in_first: dict[str, TreeEntry] = {}
    for parent, base in zip(others, bases, strict=True):
        ours = trees.between(top, base, first)
        for path, theirs in trees.between(top, base, parent).items():
            brought.setdefault(path, []).append(theirs)
            in_first[path] = ours[path].new if path in ours else theirs.old
    own = result.keys() - brought.keys()
    for path, changes in brought.items():
        merged = result[path].new if path in result else in_first[path]
        if not _is_plain_merge(top, in_first[path], changes, merged):
            own.add(path)
    return own


def _is_plain_merge(
    top: str, ours: TreeEntry, changes: list[Difference], merged: TreeEntry
) -> bool:
    for position, theirs in enumerate(changes):
        if ours == theirs.old:
            ours = theirs.new
        elif ours != theirs.new:
            return _is_clean_text_merge(top, ours, changes[position:], merged)
    return ours == merged


def _is_clean_text_merge(
    top: str, ours: TreeEntry, changes: list[Difference], merged: TreeEntry
) -> bool:
    """Say whether a path that several sides have changed ends up as their clean merge."""
    if not ours.is_file or not merged.is_file:
        return False
    mode = ours.mode
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("ours", "base", "theirs")]
        our_file, base_file, their_file = files
        our_file.write_bytes(_content(top, ours))
        for theirs in changes:
            if not theirs.old.is_file or not theirs.new.is_file:
                return False
            if theirs.old.mode != theirs.new.mode:
                mode = theirs.new.mode
            base_file.write_bytes(_content(top, theirs.old))
            their_file.write_bytes(_content(top, theirs.new))
            if git(top, "merge-file", "--quiet", *map(str, files), check=False).returncode:
                return False
        return mode == merged.mode and our_file.read_bytes() == _content(top, merged)


def _content(top: str, entry: TreeEntry) -> bytes:
    return git(top, "cat-file", "blob", entry.object).stdout
