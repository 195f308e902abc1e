"""Move a local branch forward, without disturbing the worktree that has it checked out."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from loopstate.model.line_merge import merge
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.read.site import own_git_dir
from loopstate.repository import notes
from loopstate.repository.files import Repository
from loopstate.system import files, refs
from loopstate.system.git import NO_HOOKS, complaint, file_at, git, git_text
from loopstate.work import log_merge, submodules

# With these, git itself refuses to overwrite an uncommitted edit or an ignored file.
_CAREFULLY = ("--ff-only", "--no-autostash", "--no-overwrite-ignore")
_REWRITE_FILES = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


class Obstacle(Record):
    reason: str  # in our words
    remedy: str
    detail: str = ""  # in git's

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason


def advance(
    repo: Repository, branch: str, tip: str, new_tip: str, taken_along: list[str] | None = None
) -> Obstacle | None:
    """Move a branch forward, with the worktree that has it checked out.

    Return what stood in the way, in which case nothing has changed. `taken_along` are uncommitted
    files of the root that the new tip holds just as they are.
    """
    site = repo.site
    if _is_being_rewritten(Path(site.git_dir or ""), branch):
        return Obstacle(f"someone is in the middle of a rebase or bisect of {branch}", "Finish it")
    worktree = worktree_of(site, branch)
    if worktree is None:
        update = ("update-ref", "-m", "loopstate", f"refs/heads/{branch}", new_tip, tip)
        result = git(site.root, *update, check=False)
        if result.returncode:
            return Obstacle(f"git could not move {branch}", "Put that right", complaint(result))
        return None
    operation = refs.operation_in(own_git_dir(worktree))
    if operation:
        return Obstacle(f"the checkout of {branch} has {operation} under way", "Finish it")
    if worktree == site.root_top:
        obstacle = _advance_the_root(repo, branch, tip, new_tip, taken_along or [])
    else:
        obstacle = _fast_forward(worktree, branch, new_tip)
    if not obstacle:
        submodules.follow(worktree, tip, new_tip)
    return obstacle


def worktree_of(site: Site, branch: str) -> str | None:
    """Find the worktree that has a branch checked out.

    One whose folder has been deleted does not count.
    """
    for entry in git_text(site.root, "worktree", "list", "--porcelain").split("\n\n"):
        lines = entry.split("\n")
        folder = lines[0].removeprefix("worktree ")
        if f"branch refs/heads/{branch}" not in lines or not os.path.isdir(folder):
            continue
        # In a submodule, or with --separate-git-dir, git lists its own folder as the main worktree.
        if folder == site.git_dir:
            return site.main_top or site.root_top
        return folder
    return None


def _is_being_rewritten(git_dir: Path, branch: str) -> bool:
    """Say whether some worktree is in the middle of a rebase or bisect of a branch.

    Such a worktree lists as detached, and will later move the branch back.
    """
    for own_dir in (git_dir, *git_dir.glob("worktrees/*")):
        for name in _REWRITE_FILES:
            written = os.fsdecode(files.read_bytes(f"{own_dir}/{name}") or b"")
            if written.strip().removeprefix("refs/heads/") == branch:
                return True
    return False


def _fast_forward(worktree: str, branch: str, new_tip: str) -> Obstacle | None:
    # The commit is made already, so the user's wishes for merges, such as --squash, do not apply.
    settings = (*NO_HOOKS, "-c", f"branch.{branch}.mergeOptions=")
    merge = ("merge", *_CAREFULLY, "--no-verify-signatures", new_tip)
    result = git(worktree, *settings, *merge, check=False)
    if result.returncode == 0:
        return None
    if b"would be overwritten" in result.stderr or b"not uptodate" in result.stderr:
        reason = f"uncommitted work in the checkout of {branch} is in the way"
        return Obstacle(reason, "Commit or stash it", complaint(result))
    reason = f"git could not move the checkout of {branch}"
    return Obstacle(reason, "Finish what git is doing there", complaint(result))


def _advance_the_root(
    repo: Repository, branch: str, tip: str, new_tip: str, taken_along: list[str]
) -> Obstacle | None:
    """Move the root's checkout, whose log and notes nearly always have uncommitted lines.

    If the new tip's version of a file is staged, git leaves the file alone, and both sides' lines
    can be kept.
    """
    root = repo.site.root
    joins: dict[str, Callable[[bytes | None], bytes]] = {}
    for name in (repo.log.name, *notes.names_for(repo, list(repo.policy.loops.values()))):
        old, new = file_at(root, tip, name) or b"", file_at(root, new_tip, name) or b""
        if new and new != old and os.path.isfile(repo.site.path(name)):
            joins[name] = partial(_with_both if name == repo.log.name else _merged, old, new)
    staged = [*taken_along, *joins]
    _stage(root, new_tip, staged)
    obstacle = _fast_forward(repo.site.root_top, branch, new_tip)
    if obstacle:
        _stage(root, "HEAD", staged)
        return obstacle
    for name, join in joins.items():
        files.splice(repo.site.path(name), join, repo.site.state_dir)
    if joins:
        git(root, "update-index", "-q", "--refresh", check=False)
    return None


def _merged(old: bytes, new: bytes, working: bytes | None) -> bytes:
    return merge(old, working or b"", new)


def _with_both(old: bytes, new: bytes, working: bytes | None) -> bytes:
    working = working or b""
    if log_merge.same_lines(new, working):
        return working
    if set(working.splitlines()) - set(new.splitlines()) - {b""}:
        return log_merge.joined(old, working, new)
    return new  # it has all that was uncommitted, so the checkout is clean again


def _stage(root: str, revision: str, paths: list[str]) -> None:
    if paths:
        restore = ("restore", "--staged", f"--source={revision}", "--", *paths)
        git(root, "--literal-pathspecs", *NO_HOOKS, *restore)
