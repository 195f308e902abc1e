"""The files of a checkout that no commit has, and what is in them."""

from __future__ import annotations

import os
import stat
from collections import deque

from loopstate.guard import submodule_changes
from loopstate.model.record import Record
from loopstate.system import trees
from loopstate.system.git import commit_of, git

_AS_ROWS = ("--porcelain", "-z", "--no-renames")
_EVERY_FILE = ("--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty")
_MOST_IGNORED = 5000  # files and folders that are looked at, the nearest to the top first
_LARGEST_READ = 1 << 20  # bytes
# Tools fill these with copies and products, such as a package's own `.env` or `auth/x.pyc`.
_TOOL_FOLDERS = frozenset((
    ".git", ".loopstate", ".loop-worktrees", "node_modules", "__pycache__", "site-packages",
    "vendor", "target", "build", "dist", "out", "bin", "obj", "coverage", "htmlcov", "Pods",
    ".cache", ".gradle", ".next", ".nuxt", ".terraform", ".tox", ".turbo", ".yarn",
))  # fmt: skip
_MARKS_OF_A_TOOL = frozenset(("pyvenv.cfg", "CACHEDIR.TAG", ".git"))
_PRODUCTS = (".pyc", ".o", ".so", ".class", ".map", ".tsbuildinfo", ".swp", ".DS_Store")


class LooseFiles(Record):
    """A checkout's uncommitted and ignored files, by their paths from its top."""

    uncommitted: list[str] = []
    ignored: list[str] = []


def loose_files(top: str) -> LooseFiles:
    """List a checkout's uncommitted and ignored files.

    Outside git, every file is like an ignored one.
    """
    if not os.path.exists(f"{top}/.git"):
        return LooseFiles(ignored=_files_in(top, ["./"]))
    found = LooseFiles()
    for row in trees.fields(git(top, "status", *_AS_ROWS, *_EVERY_FILE).stdout):
        if row.startswith("!!"):
            found.ignored.append(row[3:])
        else:
            found.uncommitted.append(row[3:])
    found.uncommitted += sorted(submodule_changes.unpinned(top))
    found.ignored += submodule_changes.untracked_or_ignored(top)
    return found.but(ignored=_files_in(top, found.ignored))


def _files_in(top: str, entries: list[str]) -> list[str]:
    """List the files among these entries and in their folders, but for tools' products.

    A slash ends a folder's name.
    """
    found = []
    waiting = deque(sorted(entries, key=lambda path: path.count("/")))
    for _ in range(_MOST_IGNORED):
        if not waiting:
            break
        path = waiting.popleft()
        if not path.endswith("/"):
            if not path.endswith(_PRODUCTS):
                found.append(path.removeprefix("./"))
        elif os.path.basename(path[:-1]) not in _TOOL_FOLDERS and len(waiting) < _MOST_IGNORED:
            waiting += [path + name for name in _names_in(f"{top}/{path}")]
    return found


def _names_in(folder: str) -> list[str]:
    names = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name in _MARKS_OF_A_TOOL:
                    return []
                names.append(
                    f"{entry.name}/" if entry.is_dir(follow_symlinks=False) else entry.name
                )
                if len(names) == _MOST_IGNORED:
                    break
    except OSError:
        return []
    return names


def fingerprint(path: str) -> object:
    """Take a fingerprint of a file's content, or return None if the file is absent.

    It stays the same if a file is only touched, or stashed and brought back.
    """
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return os.readlink(path)
        if stat.S_ISDIR(status.st_mode):
            return _of_folder(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_READ:
            return status.st_size, status.st_mtime_ns
        with open(path, "rb") as file:
            return hash(file.read())
    except OSError:
        return None


def _of_folder(path: str) -> object:
    """Take a folder's fingerprint, which for a submodule is its commit.

    git ends an untracked repository's name with a slash, and a submodule's with none.
    """
    if path.endswith("/") or not os.path.exists(f"{path}/.git"):
        return stat.S_IFDIR
    return commit_of(path, "HEAD")
