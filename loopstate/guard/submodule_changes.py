"""Work inside a checkout's submodules, at any depth. Paths are from the top of that checkout."""

from __future__ import annotations

import os

from loopstate.guard import history, uncommitted
from loopstate.model.record import Record
from loopstate.system import trees
from loopstate.system.git import commit_of, git
from loopstate.system.trees import Difference, TreeEntry


class PinnedFolder(Record):
    path: str
    pin: TreeEntry  # in the index of the repository around it
    is_checked_out: bool


def all_in(top: str) -> list[PinnedFolder]:
    if not os.path.exists(f"{top}/.gitmodules"):
        return []
    pins = {}
    for row in trees.fields(git(top, "ls-files", "-z", "--stage").stdout):
        if row.startswith(trees.PIN_MODE):
            description, _, path = row.partition("\t")
            pins[path] = TreeEntry(trees.PIN_MODE, description.split()[1])
    found = []
    for path, pin in pins.items():
        folder = f"{top}/{path}"
        if os.path.islink(folder) or not os.path.isdir(folder):
            continue  # git shows that as a change of the path itself
        is_checked_out = history.is_checked_out(folder)
        found.append(PinnedFolder(path, pin, is_checked_out))
        if is_checked_out:
            found += [inner.but(path=f"{path}/{inner.path}") for inner in all_in(folder)]
    return found


def unpinned(top: str) -> set[str]:
    """List the tracked files that a submodule has changed since its pin, by a commit or an edit."""
    paths = set()
    for each in _checked_out(top):
        folder = f"{top}/{each.path}"
        head = commit_of(folder, "HEAD")
        if head and head != each.pin.object:
            moved = Difference(each.pin, TreeEntry(trees.PIN_MODE, head))
            paths |= history.beneath(top, each.path, moved)
        staged = uncommitted.staged(folder, head, env={})
        edited = uncommitted.own_paths(folder, head, staged) | uncommitted.edited(folder, env={})
        paths.update(f"{each.path}/{path}" for path in edited)
    return paths


def untracked(top: str) -> list[str]:
    """List the files that a submodule neither tracks nor ignores."""
    paths = []
    for each in all_in(top):
        if each.is_checked_out:
            inner = uncommitted.untracked(f"{top}/{each.path}", env={})
            paths += [f"{each.path}/{path}" for path in inner]
        else:
            paths += _files_on_disk(top, each.path)
    return paths


def out_of_gits_sight(top: str) -> list[str]:
    """List the files in the folders of submodules that are not checked out."""
    paths = []
    for each in all_in(top):
        if not each.is_checked_out:
            paths += _files_on_disk(top, each.path)
    return paths


def untracked_or_ignored(top: str) -> list[str]:
    """List the files that submodules do not track.

    A folder with no tracked file stands for all that is in it, and its name ends in a slash.
    """
    paths = []
    for each in all_in(top):
        entries = [""]
        if each.is_checked_out:
            listing = git(f"{top}/{each.path}", "ls-files", "-z", "--others", "--directory")
            entries = trees.fields(listing.stdout)
        paths += [f"{each.path}/{entry}" for entry in entries]
    return paths


class CommitWatch:
    """The commits that are made in submodules from now on, whether or not anything pins them."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._earlier: set[str] = set()
        for each in _checked_out(top):
            self._earlier.update(history.made_in(f"{top}/{each.path}"))

    def touched(self) -> set[str]:
        paths: set[str] = set()
        for each in _checked_out(self._top):
            folder = f"{self._top}/{each.path}"
            made = [commit for commit in history.made_in(folder) if commit not in self._earlier]
            kept = history.not_undone(folder, made)
            if kept:
                touched = history.touched_by(folder, history.parents_of(folder, "--no-walk", *kept))
                paths.update(f"{each.path}/{path}" for path in touched)
        return paths


def _checked_out(top: str) -> list[PinnedFolder]:
    return [each for each in all_in(top) if each.is_checked_out]


def _files_on_disk(top: str, path: str) -> list[str]:
    found = []
    for folder, _, names in os.walk(f"{top}/{path}"):
        # A lone `.git` is what a submodule leaves whose repository is gone.
        found += [f"{folder}/{name}".removeprefix(f"{top}/") for name in names if name != ".git"]
    return found
