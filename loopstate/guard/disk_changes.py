"""Paths on disk as the guard judges them: from the root, and with their links followed."""

from __future__ import annotations

import os

from loopstate import globs
from loopstate.decide.change_rules import Change
from loopstate.model.site import Site
from loopstate.read.site import own_git_dir
from loopstate.system import refs


def of_paths(site: Site, paths: list[str]) -> Change:
    tree = Tree(site)
    on_disk = [os.path.join(site.here, path.replace("\\", "/")) for path in paths]
    return tree.change(dict.fromkeys(tree.inside(path) for path in on_disk))


def current_branch(site: Site) -> list[str]:
    """List the current branch's name, or nothing outside git or on a detached head."""
    branch = site.top and refs.checked_out_branch(own_git_dir(site.top))
    return [branch] if branch else []


class Tree:
    """A worktree that turns paths on disk into paths from the root, following links."""

    def __init__(self, site: Site) -> None:
        self._top = site.top or site.here
        self._prefix = site.prefix
        # From a linked worktree, a path in the main one is still in the repository.
        main_top = site.root
        if site.prefix:
            main_top = site.root.removesuffix("/" + site.prefix)
        self._tops = [self._top, main_top]
        self._real_folders: dict[str, str] = {}

    def inside(self, path: str) -> str:
        """Spell a path from the top of the worktree, or as an absolute one if it lies outside."""
        for spelling in (os.path.normpath(path), self._in_real_folder(path)):
            for top in self._tops:
                if spelling.startswith(top + "/"):
                    return spelling.removeprefix(top + "/")
        return os.path.normpath(path)

    def change(self, links: dict[str, str | None]) -> Change:
        """Describe a change.

        `links` has each changed path, with its target if git knows it for a link.
        """
        change = Change()
        for path, link in links.items():
            name = self._from_root(path)
            change.paths.append(name)
            reached = {self._from_root(self.inside(end)) for end in self._ends(path, link)}
            reached.discard(name)
            if reached:
                change.leads_to[name] = sorted(reached)
        return change

    def _ends(self, path: str, link: str | None) -> list[str]:
        """Say where the file really lies and, for a link, its first and its last target."""
        file = self._in_real_folder(os.path.join(self._top, path))
        if not link and not os.path.islink(file):
            return [file]
        target = os.path.join(os.path.dirname(file), link or os.readlink(file))
        return [file, os.path.normpath(target), os.path.realpath(target)]

    def _in_real_folder(self, path: str) -> str:
        """Follow the links among a path's folders, but not the file's own."""
        folder, name = os.path.split(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return f"{self._real_folders[folder]}/{name}"

    def _from_root(self, path: str) -> str:
        if path.startswith("/"):
            return path
        return globs.normalise(path).removeprefix(self._prefix + "/")
