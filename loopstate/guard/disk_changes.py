"""Paths on disk as the guard judges them: from the root, and with their links followed."""

from __future__ import annotations

import os

from loopstate.decide.change_rules import Change
from loopstate.model import globs
from loopstate.model.site import Site
from loopstate.read.site import own_git_dir
from loopstate.system.files import read_bytes


def of_paths(site: Site, paths: list[str]) -> Change:
    tree = Tree(site)
    return tree.change(
        {tree.inside(os.path.join(site.here, path.replace("\\", "/"))): None for path in paths}
    )


def current_branch(site: Site) -> list[str]:
    head = os.fsdecode(read_bytes(f"{own_git_dir(site.top)}/HEAD") or b"") if site.top else ""
    return [head.strip().removeprefix("ref: refs/heads/")] if head.startswith("ref: ") else []


class Tree:
    """Turns paths on disk into paths from the root, following links."""

    def __init__(self, site: Site) -> None:
        self._top, self._prefix = site.top or site.here, site.prefix
        self._tops = [
            self._top,
            site.root.removesuffix("/" + site.prefix) if site.prefix else site.root,
        ]
        self._folders: dict[str, str] = {}

    def inside(self, path: str) -> str:
        """From the top of the worktree; absolute if it lies outside."""
        for spelling in (os.path.normpath(path), self._real_folder(path)):
            for top in self._tops:
                if spelling.startswith(top + "/"):
                    return spelling[len(top) + 1 :]
        return os.path.normpath(path)

    def _real_folder(self, path: str) -> str:
        folder, name = os.path.split(path)
        if folder not in self._folders:
            self._folders[folder] = os.path.realpath(folder)
        return f"{self._folders[folder]}/{name}"

    def change(self, links: dict[str, str | None]) -> Change:
        change = Change()
        for path, link in links.items():
            full = self._real_folder(os.path.join(self._top, path))
            ends = [full]
            if link or os.path.islink(full):
                first = os.path.join(os.path.dirname(full), link or os.readlink(full))
                ends += [os.path.normpath(first), os.path.realpath(first)]
            change.paths.append(name := self._from_root(path))
            if others := sorted({self._from_root(self.inside(end)) for end in ends} - {name}):
                change.leads_to[name] = others
        return change

    def _from_root(self, path: str) -> str:
        return (
            path if path.startswith("/") else globs.normalise(path).removeprefix(self._prefix + "/")
        )
