"""Move a local branch forward, without disturbing the worktree that has it checked out."""

from __future__ import annotations

from pathlib import Path

from loopstate.model.site import Site
from loopstate.repository.files import Repository
from loopstate.system import files
from loopstate.system.git import NO_HOOKS, complaint, file_at, git, git_text
from loopstate.work import log_merge

# With these, git itself refuses to overwrite an uncommitted edit or an ignored file.
_CAREFULLY = ("--ff-only", "--no-autostash", "--no-overwrite-ignore")
_REWRITE_FILES = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def advance(
    repo: Repository, branch: str, tip: str, new_tip: str, taken_along: list[str] | None = None
) -> str | None:
    """Returns what stood in the way, in which case nothing has changed.

    `taken_along` are uncommitted files of the root that the new tip holds just as they are.
    """
    site = repo.site
    if _is_being_rewritten(Path(site.git_dir or ""), branch):
        return f"someone is in the middle of a rebase or bisect of {branch}"
    worktree = worktree_of(site, branch)
    if worktree is None:
        ref = f"refs/heads/{branch}"
        result = git(site.root, "update-ref", "-m", "loopstate", ref, new_tip, tip, check=False)
        return complaint(result) if result.returncode else None
    if worktree != site.root_top:
        return _fast_forward(worktree, new_tip)
    return _advance_the_root(repo, tip, new_tip, taken_along or [])


def worktree_of(site: Site, branch: str) -> str | None:
    for entry in git_text(site.root, "worktree", "list", "--porcelain").split("\n\n"):
        lines = entry.splitlines()
        if f"branch refs/heads/{branch}" in lines:
            return lines[0].removeprefix("worktree ")
    return None


def _is_being_rewritten(git_dir: Path, branch: str) -> bool:
    """Such a worktree lists as detached, and will later move the branch back."""
    for own_dir in (git_dir, *git_dir.glob("worktrees/*")):
        for name in _REWRITE_FILES:
            file = own_dir / name
            if file.is_file() and file.read_text().strip().removeprefix("refs/heads/") == branch:
                return True
    return False


def _fast_forward(worktree: str, new_tip: str) -> str | None:
    result = git(worktree, *NO_HOOKS, "merge", *_CAREFULLY, new_tip, check=False)
    if result.returncode:
        return f"uncommitted work in {worktree} is in the way: {complaint(result)}"
    return None


def _advance_the_root(
    repo: Repository, tip: str, new_tip: str, taken_along: list[str]
) -> str | None:
    """Its log nearly always has uncommitted lines.

    If the new tip's log is staged, git leaves the file alone, and both sides' lines can be kept.
    """
    root, name = repo.site.root, repo.log.name
    old_log = file_at(root, tip, name) or b""
    new_log = file_at(root, new_tip, name) or b""
    joins_logs = (
        bool(new_log) and new_log != old_log and files.read_bytes(repo.log.path) is not None
    )
    staged = [*taken_along, name] if joins_logs else taken_along
    _stage(root, new_tip, staged)
    obstacle = _fast_forward(repo.site.root_top, new_tip)
    if obstacle:
        _stage(root, "HEAD", staged)
        return obstacle
    if joins_logs:
        files.splice(
            repo.log.path,
            lambda working: _with_both(old_log, new_log, working or b""),
            repo.site.state_dir,
        )
        git(root, "update-index", "-q", "--refresh", check=False)
    return None


def _with_both(old: bytes, new: bytes, working: bytes) -> bytes:
    if log_merge.same_lines(new, working):
        return working
    if set(working.splitlines()) - set(new.splitlines()) - {b""}:
        return log_merge.joined(old, working, new)
    return new  # it has all that was uncommitted, so the checkout is clean again


def _stage(root: str, revision: str, paths: list[str]) -> None:
    if paths:
        git(root, *NO_HOOKS, "restore", "--staged", f"--source={revision}", "--", *paths)
