"""A worktree, a branch and a temporary folder for each run, and what is left of them afterwards.

Their records are files beside the ledger, not in it: a path means nothing on another machine.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from loopstate.guard.git_changes import trunks
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.site import Site
from loopstate.model.worktree import Worktree
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.store import codec
from loopstate.system.file_locks import Flock
from loopstate.system.files import splice
from loopstate.system.git import git, git_text

RUNNING, ORPHAN = "running", "orphan"


@dataclass
class Listed:
    tree: Worktree
    state: str  # RUNNING, ORPHAN, or its run's outcome
    unsaved: str  # what removing it would lose


def main_branch(repo: Repository) -> str | None:
    names = [repo.policy.main_branch] if repo.policy.main_branch else ["main", "master"]
    return next((name for name in names if commit_of(repo.site, f"refs/heads/{name}")), None)


def commit_of(site: Site, revision: str) -> str:
    return git_text(
        site.here,
        "rev-parse",
        "-q",
        "--verify",
        "--end-of-options",
        f"{revision}^{{commit}}",
        check=False,
    )


def home(site: Site) -> Path:
    """Outside .git, where agents refuse to write, but hidden from `git status`."""
    if not site.top:
        raise LoopstateError(
            f"{site.root} is not in a git repository, so it can have no worktrees."
        )
    return Path(site.root, ".loopstate", "worktrees")


def add(site: Site, name: str, *args: str, commit: str) -> str:
    home(site).mkdir(parents=True, exist_ok=True)
    splice(str(home(site).parent / ".gitignore"), lambda _: b"*\n", site.state_dir)
    with _git_lock(site):
        git(site.root, "worktree", "add", "--quiet", *args, path := str(home(site) / name), commit)
    return path


def discard(site: Site, path: str) -> None:
    with _git_lock(site):
        shutil.rmtree(path, ignore_errors=True)
        git(site.root, "worktree", "remove", "--force", "--force", path, check=False)


def _git_lock(site: Site) -> Flock:
    """git's worktree commands trip over each other's half-made entries."""
    return Flock(site.state_dir, "worktrees.lock")


def create(repo: Repository, lease: Lease, base: str | None) -> Worktree:
    site, name = repo.site, f"{lease.holder}-{lease.number}"
    path, start = str(home(site) / name), base or main_branch(repo) or "HEAD"
    if not (commit := commit_of(site, start)):
        raise LoopstateError(f"{start} is not a commit to start a worktree from")
    tree = Worktree(
        path,
        f"loop/{name}",
        commit,
        lease.holder,
        lease.number,
        tempfile.mkdtemp(prefix=f"{name}-"),
    )
    _save(site, tree.path, tree)  # first, so that a crash leaves a record and not a riddle
    add(site, name, "--no-track", "-b", tree.branch, commit=commit)
    return tree


def leave(repo: Repository, tree: Worktree, outcome: str) -> None:
    """At the end of a run: remove what holds no work, and keep the rest."""
    shutil.rmtree(tree.scratch, ignore_errors=True)
    _save(repo.site, tree.path, tree.but(outcome=outcome))
    if not _unsaved(repo, tree):
        remove(repo, tree)


def remove(repo: Repository, tree: Worktree) -> None:
    discard(repo.site, tree.path)
    if tree.scratch:
        shutil.rmtree(tree.scratch, ignore_errors=True)
    if tree.branch:
        with _git_lock(repo.site):
            git(repo.site.root, "branch", "-D", tree.branch, check=False)
    _save(repo.site, tree.path, None)


def listing(repo: Repository) -> list[Listed]:
    records = sorted(Path(repo.site.state_dir).glob("worktree-*.json"))
    trees: dict[str, Worktree] = {
        (tree := codec.loads(file.read_bytes())).path: tree for file in records
    }
    for path in home(repo.site).glob("*-[0-9]*"):
        trees.setdefault(str(path), Worktree(str(path), "", ""))
    t, found = views.current(repo), []
    for tree in trees.values():
        ended = t.ended_run(tree.loop, tree.lease or 0)
        running = not tree.outcome and not ended and t.ledger.run_of(tree.loop, tree.lease or 0)
        found.append(
            Listed(tree, tree.outcome or (RUNNING if running else ORPHAN), _unsaved(repo, tree))
        )
    return found


def _unsaved(repo: Repository, tree: Worktree) -> str:
    tips = [commit_of(repo.site, f"refs/heads/{tree.branch}")] if tree.branch else []
    if os.path.isdir(tree.path):
        status = git(tree.path, "status", "--porcelain", "--untracked-files=normal", check=False)
        if status.returncode or status.stdout or not os.path.isfile(f"{tree.path}/.git"):
            return "uncommitted changes"
        tips.append(git_text(tree.path, "rev-parse", "HEAD"))
    merged = [*filter(None, [tree.base]), *trunks(repo.site.root, repo.policy.main_names)]
    ahead = any(tips) and git_text(
        repo.site.root, "rev-list", "-1", *filter(None, tips), "--not", *merged, "--"
    )
    return "unmerged commits" if ahead else ""


def _save(site: Site, path: str, tree: Worktree | None) -> None:
    with _git_lock(site):
        record = f"{site.state_dir}/worktree-{os.path.basename(path)}.json"
        splice(record, lambda _: codec.dumps(tree).encode() if tree else None)
