"""Submodules in a worktree.

git gives each worktree its own copy of a submodule's repository, and deletes it with the worktree.
So each starts as a copy of the clone's lasting one, and its commits are handed back there.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from loopstate.guard.history import is_checked_out
from loopstate.model.clock import HOUR
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.read.site import own_git_dir
from loopstate.system import git_folders, trees
from loopstate.system.file_locks import Flock
from loopstate.system.git import NETWORK_TIMEOUT, NO_HOOKS, commit_of, complaint, git, git_text
from loopstate.system.git_folders import commit_in, git_in, lines_in

KEPT = "refs/loopstate-kept/"  # in a lasting repository: commits that came from worktrees
_QUIET_FETCH = ("fetch", "-q", "--no-write-fetch-head", "--no-recurse-submodules")


class Submodule(Record):
    name: str
    path: str
    url: str
    pin: str  # the commit that the project names


class MovedPin(Record):
    path: str
    old: str  # "" for a new submodule
    new: str


class Lasting(Record):
    """The clone's own copy of a repository. Neither folder need exist yet."""

    git_dir: str
    checkout: str | None

    def of(self, submodule: Submodule) -> Lasting:
        checkout = self.checkout and f"{self.checkout}/{submodule.path}"
        if checkout and is_checked_out(checkout):
            return Lasting(own_git_dir(checkout), checkout)
        return Lasting(f"{self.git_dir}/modules/{submodule.name}", None)


class CheckedOut(Record):
    folder: str
    pin: str
    lasting: Lasting


def listed(folder: str, commit: str = "HEAD") -> list[Submodule]:
    if not os.path.exists(f"{folder}/.gitmodules"):
        return []
    read = git(folder, "config", "-z", "--blob", f"{commit}:.gitmodules", "--list", check=False)
    settings = {}
    for entry in os.fsdecode(read.stdout).split("\0"):
        key, _, value = entry.partition("\n")
        settings[key] = value
    found = []
    for key, path in settings.items():
        name = key.removeprefix("submodule.").removesuffix(".path")
        if key != f"submodule.{name}.path" or ".." in f"{name}/{path}".split("/"):
            continue
        row = git_text(folder, "--literal-pathspecs", "ls-tree", commit, "--", path, check=False)
        if row.startswith(trees.PIN_MODE):
            url = settings.get(f"submodule.{name}.url", "")
            found.append(Submodule(name, path, url, pin=row.split()[2]))
    return found


def moved_pins(folder: str, old: str, new: str) -> list[MovedPin]:
    """List the submodule pins that moved between two commits. With no old commit, every pin."""
    moved = []
    for path, change in trees.between(folder, old or trees.empty(folder), new).items():
        if change.new.pin:
            moved.append(MovedPin(path, change.old.pin, change.new.pin))
    return moved


def check_out(site: Site, worktree: str) -> dict[str, str]:
    """Bring each submodule to its pin. Returns git's complaint by the path of each that failed."""
    return _check_out(worktree, _lasting(site))


def _check_out(folder: str, parent: Lasting) -> dict[str, str]:
    failures = {}
    for submodule in listed(folder):
        lasting = parent.of(submodule)
        failure = _update(folder, submodule, lasting)
        if failure:
            failures[submodule.path] = failure
        elif is_checked_out(f"{folder}/{submodule.path}"):  # the user's settings may leave it out
            for path, why in _check_out(f"{folder}/{submodule.path}", lasting).items():
                failures[f"{submodule.path}/{path}"] = why
    return failures


def _update(folder: str, submodule: Submodule, lasting: Lasting) -> str:
    own = f"{own_git_dir(folder)}/modules/{submodule.name}"
    if git_folders.is_git_dir(lasting.git_dir):
        if not commit_in(lasting.git_dir, submodule.pin):
            git_in(lasting.git_dir, *_QUIET_FETCH, check=False, timeout=NETWORK_TIMEOUT)
        if not os.path.isdir(own):
            git_folders.copy(lasting.git_dir, own)
        elif commit_in(lasting.git_dir, submodule.pin) and not commit_in(own, submodule.pin):
            _hand_over(lasting.git_dir, own, [submodule.pin])
    settings = ["-c", "submodule.recurse=false"]  # its own submodules are not copied yet
    # `--init` would change the settings of the user's own checkout too.
    if not git_text(folder, "config", "submodule.active", check=False):
        settings += ["-c", "submodule.active=."]
    update = ["submodule", "update", "--quiet"]
    if os.path.isdir(own) and commit_in(own, submodule.pin):
        update.append("--no-fetch")
    path = f":(literal){submodule.path}"
    result = git(folder, *settings, *update, "--", path, check=False, timeout=HOUR)
    return complaint(result) if result.returncode else ""


def checked_out_in(site: Site, worktree: str) -> list[CheckedOut]:
    """List the submodules that are checked out in a worktree.

    Each comes before its own submodules.
    """
    return list(_checked_out_in(worktree, _lasting(site)))


def _checked_out_in(parent_folder: str, parent: Lasting) -> Iterator[CheckedOut]:
    for submodule in listed(parent_folder):
        folder = f"{parent_folder}/{submodule.path}"
        if is_checked_out(folder):
            lasting = parent.of(submodule)
            yield CheckedOut(folder, submodule.pin, lasting)
            yield from _checked_out_in(folder, lasting)


def keep_commits(site: Site, worktree: str) -> None:
    """Put what was committed in a worktree's submodules into the lasting repositories."""
    for each in checked_out_in(site, worktree):
        own, lasting = own_git_dir(each.folder), each.lasting.git_dir
        if own == lasting:
            continue
        # Any commit that was ever checked out there may be pinned by one of the project's.
        visited = lines_in(own, "rev-list", "--walk-reflogs", "HEAD")
        tips = list(dict.fromkeys([each.pin, commit_in(own, "HEAD"), *visited]))
        selection = ("--ignore-missing", "--stdin", "--not", "--remotes")
        unpublished = set(lines_in(own, "rev-list", *selection, given=tips))
        new = [tip for tip in tips if tip in unpublished]
        if new:
            with Flock(site.state_dir, "submodules.lock"):
                if not git_folders.is_git_dir(lasting):
                    git_folders.copy(own, lasting)
                _hand_over(own, lasting, new)


def _hand_over(source: str, target: str, commits: list[str]) -> None:
    newest = lines_in(source, "merge-base", "--independent", *commits)
    refspecs = [f"{commit}:{KEPT}{commit}" for commit in newest]
    # Only version 2 serves a commit that no ref names.
    settings = ("-c", "protocol.version=2", "-c", "protocol.file.allow=always")
    git_in(target, *settings, *_QUIET_FETCH, "--no-tags", "--update-shallow", source, *refspecs)
    git_folders.share_files(f"{source}/lfs/objects", f"{target}/lfs/objects")
    for commit in newest:
        older = lines_in(target, "for-each-ref", "--format=%(refname)", f"--merged={commit}", KEPT)
        deletions = [f"delete {ref}" for ref in older if ref != KEPT + commit]
        lines_in(target, "update-ref", "--stdin", given=deletions)


def follow(worktree: str, old: str, new: str) -> None:
    """Move the submodules that stood at their old pins, after their checkout has moved.

    Left behind, they would show as edits, and the next `git commit -a` would undo the new pins.
    """
    if not os.path.exists(f"{worktree}/.gitmodules"):
        return
    for pin in moved_pins(worktree, old, new):
        folder = f"{worktree}/{pin.path}"
        if not is_checked_out(folder) or commit_of(folder, "HEAD") != pin.old:
            continue
        options = ("-q", "--detach", "--no-recurse-submodules", "--no-overwrite-ignore")
        if git(folder, *NO_HOOKS, "checkout", *options, pin.new, check=False).returncode == 0:
            follow(folder, pin.old, pin.new)


def _lasting(site: Site) -> Lasting:
    return Lasting(site.git_dir or "", site.main_top)
