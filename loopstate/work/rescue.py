"""Before a worktree is removed by force, keep its work for a while, and say how to get it back."""

from __future__ import annotations

import os
import shlex
import shutil
import tempfile
import time
from pathlib import Path

from loopstate.guard.uncommitted import ON_A_COPY, honest_index
from loopstate.model.clock import DAY
from loopstate.model.errors import LoopstateError
from loopstate.model.site import Site
from loopstate.model.worktree import Worktree
from loopstate.read.site import own_git_dir
from loopstate.system import git_folders
from loopstate.system.git import commit_of, git, git_text, identity
from loopstate.work import unsaved, worktrees
from loopstate.work.unsaved import Holdings, InnerRepository

KEPT_FOR = 30 * DAY
_REFS = "refs/loopstate-removed/"
_REFUSE_NO_FILE = ("-c", "core.safecrlf=false", "-c", "core.sparseCheckout=false")


def keep(site: Site, tree: Worktree, holdings: Holdings) -> list[str]:
    """Save a worktree's work, and return a sentence for each piece on how to get it back."""
    name = os.path.basename(tree.path)
    ways_back = []
    commits = list(holdings.commits)
    for number, commit in enumerate(commits):
        branch = tree.branch or f"loop/{name}"
        if number:
            branch += f"-{number + 1}"
        ways_back.append(f"its commits: git branch {shlex.quote(branch)} {commit}")
    is_unreadable = holdings.is_unreadable
    if not is_unreadable:
        ways_back += _move_repositories(site, tree, holdings.inner)
    if holdings.has_edits and not is_unreadable:
        try:
            commits.append(_snapshot(tree.path))
            restore = f"git worktree add --detach ../{shlex.quote(name)} {commits[-1]}"
            ways_back.append(f"its uncommitted files: {restore}")
        except LoopstateError:
            is_unreadable = True
    if is_unreadable:
        ways_back += _move_whole(site, tree)
    if commits:
        # A commit of its own gives the ref its age.
        holder = _commit(site.root, f"{commits[-1]}^{{tree}}", commits, f"The work of {name}")
        git(site.root, "update-ref", _REFS + holder, holder)
    return ways_back


def forget_old(site: Site) -> None:
    oldest = time.time() - KEPT_FOR
    listing = git_text(
        site.root, "for-each-ref", "--format=%(committerdate:unix) %(refname)", _REFS
    )
    for row in listing.splitlines():
        made_at, ref = row.split()
        if int(made_at) < oldest:
            git(site.root, "update-ref", "-d", ref, check=False)
    for folder in _shelf(site).glob("*"):
        if folder.stat().st_mtime < oldest:
            worktrees.delete_folder(str(folder))


def _snapshot(worktree: str) -> str:
    """Make a commit of every file that git does not ignore. What is staged is its parent."""
    parents = [head for head in [commit_of(worktree, "HEAD")] if head]
    with honest_index(worktree, env={}) as env:
        staged = git(worktree, "write-tree", env=env, check=False)  # it fails amid a conflict
        git(worktree, *ON_A_COPY, *_REFUSE_NO_FILE, "add", "--all", env=env)
        files = git(worktree, "write-tree", env=env).stdout.decode().strip()
    staged_tree = staged.stdout.decode().strip()
    head_tree = git_text(worktree, "rev-parse", "-q", "--verify", "HEAD^{tree}", check=False)
    if staged_tree not in ("", files, head_tree):
        parents = [_commit(worktree, staged_tree, parents, "Staged changes")]
    return _commit(worktree, files, parents, "Uncommitted changes")


def _commit(folder: str, tree: str, parents: list[str], message: str) -> str:
    options = ["--no-gpg-sign", "-m", message]
    for parent in parents:
        options += ["-p", parent]
    return git_text(folder, *identity(folder), "commit-tree", *options, tree)


def _move_repositories(site: Site, tree: Worktree, inner: list[InnerRepository]) -> list[str]:
    """Move the inner repositories that hold work to safety, and say where they are.

    Each is moved whole, so that its branches, stashes and edits go with it.
    """
    if not inner:
        return []
    place = _new_place(site, tree)
    checkouts = unsaved.checkouts_in(tree.path)
    git_dir = unsaved.git_dir_of(site, tree.path) or ""
    ways_back = []
    for each in reversed(inner):
        if each.folder not in checkouts:  # first, since it may lie in the git folder of another
            target = f"{place}/{os.path.relpath(each.folder, git_dir).replace('/', '-')}.git"
            git_folders.copy(each.folder, target)
            ways_back.append(f"a submodule's repository, at {each.head[:12]}: in {target}")
    with_work = [each for each in inner if each.folder in checkouts]
    for folder in reversed(checkouts):
        if any(Path(folder).is_relative_to(each.folder) for each in with_work):
            _make_whole(folder, git_dir)
    for each in with_work:
        path = os.path.relpath(each.folder, tree.path)
        target = f"{place}/{path}"
        if not os.path.exists(target):  # or it has moved with the one around it
            os.makedirs(os.path.dirname(target), exist_ok=True)
            shutil.move(each.folder, target)
            os.mkdir(each.folder)  # or a submodule would count as deleted
        if os.path.isfile(f"{target}/.git"):
            git(target, "worktree", "repair", check=False)
        ways_back.append(f"the repository {path}, at {each.head[:12] or 'no commit'}: in {target}")
    return ways_back


def _make_whole(checkout: str, worktree_git_dir: str) -> None:
    """Move a submodule's git folder into its checkout, from the folder that is about to go."""
    own = own_git_dir(checkout)
    if Path(own).is_relative_to(worktree_git_dir):
        git_folders.forget_checkout(own)
        os.remove(f"{checkout}/.git")
        shutil.move(own, f"{checkout}/.git")


def _move_whole(site: Site, tree: Worktree) -> list[str]:
    place = _new_place(site, tree)
    git_dir = unsaved.git_dir_of(site, tree.path)
    ways_back = []
    if git_dir and os.path.isdir(f"{git_dir}/modules"):
        shutil.move(f"{git_dir}/modules", f"{place}/modules")
        ways_back.append(f"its submodules' repositories: in {place}/modules")
    if os.path.isdir(tree.path):
        shutil.move(tree.path, f"{place}/files")
        ways_back.append(f"its files: in {place}/files")
    return ways_back


def _new_place(site: Site, tree: Worktree) -> str:
    worktrees.make_home(site)
    _shelf(site).mkdir(exist_ok=True)
    return tempfile.mkdtemp(prefix=f"{os.path.basename(tree.path)}-", dir=_shelf(site))


def _shelf(site: Site) -> Path:
    return worktrees.home(site).with_name("removed")
