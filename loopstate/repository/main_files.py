"""A folder with main's files, in which `when`, `notify` and `heartbeat` run.

The checkout may have a stranger's branch, whose scripts must not run unasked, or see our secrets.
"""

from __future__ import annotations

import os
import shutil

from loopstate.model.errors import LoopstateError
from loopstate.read.cache import digest
from loopstate.read.main_branch import main_tip
from loopstate.read.site import seen_from
from loopstate.repository import checkout
from loopstate.repository.files import Repository
from loopstate.system import files, side_command
from loopstate.system.file_locks import Flock
from loopstate.system.git import NO_HOOKS, git


def folder(repo: Repository) -> str:
    """Give the root while it has main's files, or else a worktree of main that is kept for this."""
    site = repo.site
    if checkout.is_on_main(repo):
        return site.root
    main = main_tip(site, repo.policy)
    commit = repo.reader.ruling.source.commit or (main and main.commit)
    if not commit:
        return site.root
    untracked = git(site.root_top, "ls-files", "-z", "--others", "--directory").stdout
    stamp = f"{site.root} {commit} {digest(untracked)}".encode(errors="surrogateescape")
    with Flock(site.state_dir, "worktrees.lock"):
        if not _is_ours(repo) or files.read_bytes(f"{site.main_copy}.stamp") != stamp:
            _check_out(repo, commit)
            _link(repo, os.fsdecode(untracked).split("\0"))
            files.replace(f"{site.main_copy}.stamp", stamp)
    return site.folder_in(site.main_copy)


def failure_of(repo: Repository, line: str | list[str], seconds: float, input: bytes = b"") -> str:
    """Run a command on main's files, and say how it failed, if it did."""
    try:
        cwd = folder(repo) if os.path.isdir(repo.site.root) else os.sep  # it may tell of that
    except (LoopstateError, OSError):
        return "did not start, since main's files cannot be checked out for it"
    return side_command.failure_of(line, cwd, seconds, input)


def _check_out(repo: Repository, commit: str) -> None:
    site, copy = repo.site, repo.site.main_copy
    if _is_ours(repo):
        for name in os.fsdecode(git(copy, "ls-files", "-z", "--others").stdout).split("\0"):
            if os.path.islink(f"{copy}/{name}"):  # it may now lead to what a branch has put there
                os.unlink(f"{copy}/{name}")
        git(copy, *NO_HOOKS, "checkout", "-q", "--force", "--detach", commit)
        return
    shutil.rmtree(copy, ignore_errors=True)
    git(site.root, *NO_HOOKS, "worktree", "add", "-q", "--force", "--detach", copy, commit)


def _is_ours(repo: Repository) -> bool:
    """Tell whether the worktree is there, and is not that of a clone which ours was copied from."""
    try:
        return seen_from(repo.site, repo.site.main_copy).top == repo.site.main_copy
    except LoopstateError:
        return False


def _link(repo: Repository, untracked: list[str]) -> None:
    """Lend it the root's files that are no branch's, such as `.env` or a virtual environment."""
    for path in untracked:
        name = path.rstrip("/")
        link = f"{repo.site.main_copy}/{name}"
        if name and not os.path.lexists(link) and files.real_path(link) == link:
            files.make_folder(os.path.dirname(link), inside=repo.site.main_copy)
            os.symlink(f"{repo.site.root_top}/{name}", link)
