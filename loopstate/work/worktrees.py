"""A worktree, a branch and a temporary folder for each run, and what is left of them afterwards.

Their records are files beside the ledger, not in it: a path means nothing on another machine.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from loopstate.guard.git_changes import trunks
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.site import Site
from loopstate.model.word import Word
from loopstate.model.worktree import NO_COMMIT, Worktree
from loopstate.read.main_branch import main_tip
from loopstate.repository.files import Repository
from loopstate.store import codec
from loopstate.system.file_locks import Flock
from loopstate.system.files import make_folder, splice
from loopstate.system.git import commit_of, git, git_text


class Unsaved(Word):
    """What removing a worktree would lose."""

    UNCOMMITTED = "uncommitted changes"
    UNMERGED = "unmerged commits"


def home(site: Site) -> Path:
    """Outside .git, where agents refuse to write, but hidden from `git status`."""
    if not site.top:
        raise LoopstateError(
            f"{site.root} is not in a git repository, so it can have no worktrees."
        )
    return Path(site.root, ".loopstate", "worktrees")


def add(site: Site, name: str, *args: str, commit: str) -> str:
    make_folder(str(home(site)))
    splice(str(home(site).parent / ".gitignore"), lambda _: b"*\n", site.state_dir)
    path = str(home(site) / name)
    with _git_lock(site):
        git(site.root, "worktree", "add", "--quiet", *args, path, commit)
    return path


def discard(site: Site, path: str) -> None:
    with _git_lock(site):
        shutil.rmtree(path, ignore_errors=True)
        # The second --force removes one that a killed `worktree add` left locked.
        git(site.root, "worktree", "remove", "--force", "--force", path, check=False)


def _git_lock(site: Site) -> Flock:
    """git's worktree commands trip over each other's half-made entries."""
    return Flock(site.state_dir, "worktrees.lock")


def create(repo: Repository, lease: Lease, base: str | None) -> Worktree:
    site = repo.site
    name = f"{lease.holder}-{lease.number}"
    path = str(home(site) / name)
    main = main_tip(site, repo.policy)
    start = base or (main.commit if main else "HEAD")
    commit = commit_of(site.here, start)
    if not commit and not base:
        raise LoopstateError(NO_COMMIT)
    if not commit:
        raise LoopstateError(f"{start} is not a commit to start a worktree from")
    tree = Worktree(
        path=path,
        branch=f"loop/{name}",
        base=commit,
        loop=lease.holder,
        lease=lease.number,
        scratch=tempfile.mkdtemp(prefix=f"{name}-"),
    )
    _write_record(site, tree)  # first, so that we know whose it is even after a crash
    add(site, name, "--no-track", "-b", tree.branch, commit=commit)
    return tree


def leave(repo: Repository, tree: Worktree, outcome: str) -> None:
    """At the end of a run: remove what holds no work, and keep the rest."""
    shutil.rmtree(tree.scratch, ignore_errors=True)
    _write_record(repo.site, tree.but(outcome=outcome))
    if not unsaved_work(repo, tree):
        remove(repo, tree)


def remove(repo: Repository, tree: Worktree) -> None:
    discard(repo.site, tree.path)
    if tree.scratch:
        shutil.rmtree(tree.scratch, ignore_errors=True)
    if tree.branch:
        with _git_lock(repo.site):
            git(repo.site.root, "branch", "-D", tree.branch, check=False)
    _set_record(repo.site, tree, None)


def find_all(site: Site) -> list[Worktree]:
    """Those on record, and then the folders that have lost their record."""
    by_path: dict[str, Worktree] = {}
    for record in sorted(Path(site.state_dir).glob("worktree-*.json")):
        tree: Worktree = codec.loads(record.read_bytes())
        by_path[tree.path] = tree
    for folder in home(site).glob("*-[0-9]*"):
        by_path.setdefault(str(folder), Worktree(str(folder), branch="", base=""))
    return list(by_path.values())


def unsaved_work(repo: Repository, tree: Worktree) -> Unsaved | None:
    tips = []
    if tree.branch:
        tips.append(commit_of(repo.site.here, f"refs/heads/{tree.branch}"))
    if os.path.isdir(tree.path):
        if not _is_known_to_be_clean(tree.path):
            return Unsaved.UNCOMMITTED
        tips.append(git_text(tree.path, "rev-parse", "HEAD"))  # the run may have left its branch
    tips = [tip for tip in tips if tip]
    if not tips:
        return None
    saved = list(trunks(repo.site.root, repo.policy.main_names))
    if tree.base:
        saved.append(tree.base)
    if git_text(repo.site.root, "rev-list", "-1", *tips, "--not", *saved, "--"):
        return Unsaved.UNMERGED
    return None


def _is_known_to_be_clean(folder: str) -> bool:
    if not os.path.isfile(f"{folder}/.git"):
        return False  # git would answer for the repository around it
    status = git(folder, "status", "--porcelain", "--untracked-files=normal", check=False)
    return status.returncode == 0 and not status.stdout


def _write_record(site: Site, tree: Worktree) -> None:
    _set_record(site, tree, codec.dumps(tree).encode())


def _set_record(site: Site, tree: Worktree, data: bytes | None) -> None:
    """With no data, it is deleted."""
    with _git_lock(site):
        splice(f"{site.state_dir}/worktree-{os.path.basename(tree.path)}.json", lambda _: data)
