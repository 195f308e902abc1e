"""Which files some commits touch. Where one moves a submodule, that includes the files in there."""

from __future__ import annotations

import os

from loopstate.guard import merges
from loopstate.read.site import own_git_dir
from loopstate.system import reflog, trees
from loopstate.system.files import read_bytes
from loopstate.system.git import git
from loopstate.system.trees import Difference

Commits = dict[str, list[str]]  # each with its parents

_MAIN_ON_A_REMOTE = ("--remotes=*/HEAD", "--remotes=*/main", "--remotes=*/master")


def parents_of(top: str, *revisions: str) -> Commits:
    """Return each commit of a range, with its parents."""
    found = {}
    for row in git(top, "rev-list", "--parents", *revisions, "--").stdout.decode().splitlines():
        commit, *parents = row.split()
        found[commit] = parents
    return found


def made_in(top: str) -> list[str]:
    """List the commits that were made in this checkout, and not merely fetched."""
    return reflog.commits_made(own_git_dir(top), since=0)


def not_undone(top: str, commits: list[str]) -> list[str]:
    if not commits:
        return []
    undone = parents_of(top, *commits, "--not", "HEAD", "--branches", "--remotes", "--tags")
    return [commit for commit in dict.fromkeys(commits) if commit not in undone]


def touched_by(top: str, commits: Commits) -> set[str]:
    plain = [commit for commit, parents in commits.items() if len(parents) < 2]
    paths = set()
    for path, difference in trees.changed_by(top, plain):
        paths.add(path)
        paths |= beneath(top, path, difference)
    for commit, parents in commits.items():
        if len(parents) >= 2:
            result = trees.between(top, parents[0], commit)
            paths |= with_those_beneath(top, merges.own_paths(top, parents, result), result)
    return paths


def differing(top: str, old: str, new: str) -> set[str]:
    changed = trees.between(top, old, new)
    return with_those_beneath(top, set(changed), changed)


def with_those_beneath(top: str, paths: set[str], changed: trees.Differences) -> set[str]:
    found = set(paths)
    for path in paths & changed.keys():
        found |= beneath(top, path, changed[path])
    return found


def beneath(top: str, path: str, difference: Difference) -> set[str]:
    """Return what a submodule's new pin changes inside it.

    Any other path has nothing beneath it.
    """
    folder = f"{top}/{path}"
    if not difference.new.pin or not is_checked_out(folder):
        return set()
    commits = _own_commits(folder, difference.old.pin, difference.new.pin)
    return {f"{path}/{inner}" for inner in touched_by(folder, commits)}


def is_checked_out(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git") and os.path.isdir(own_git_dir(folder))


def _own_commits(submodule: str, old_pin: str, new_pin: str) -> Commits:
    """List a submodule's new commits that are the loop's own.

    An update only carries what the submodule's own project has published.
    """
    since_old_pin = ["--ignore-missing", new_pin, "--not"]
    if old_pin:
        since_old_pin.append(old_pin)
    own = parents_of(submodule, *since_old_pin, "--remotes", "--tags", *_fetched_by_id(submodule))
    made_here = set(made_in(submodule))
    if made_here:  # to tag a commit, or to push it to a side branch, does not clear it
        for commit, parents in parents_of(submodule, *since_old_pin, *_MAIN_ON_A_REMOTE).items():
            if commit in made_here:
                own[commit] = parents
    return own


def _fetched_by_id(submodule: str) -> list[str]:
    """List the commits that were fetched by their id.

    A fetch of one commit moves no ref, and is noted only in these files.
    """
    commits = []
    for name in ("FETCH_HEAD", "shallow"):
        for line in (read_bytes(f"{own_git_dir(submodule)}/{name}") or b"").splitlines():
            if line and b"\tnot-for-merge\t" not in line:
                commits.append(line.split()[0].decode())
    return commits
