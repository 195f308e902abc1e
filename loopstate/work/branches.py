"""Move a local branch forward, without disturbing the worktree that has it checked out."""

from __future__ import annotations

import os
from pathlib import Path

from loopstate.repository.files import Repository
from loopstate.store import log_lines
from loopstate.system.git import NO_HOOKS, complaint, git, git_text


def advance(repo: Repository, branch: str, tip: str, merged: str) -> str | None:
    """Returns what stood in the way, in which case nothing has changed."""
    site, ref = repo.site, f"refs/heads/{branch}"
    if _being_rewritten(Path(site.git_dir or ""), branch):
        return f"someone is in the middle of a rebase or bisect of {branch}"
    listing = git_text(site.root, "worktree", "list", "--porcelain")
    trees = (entry.splitlines() for entry in listing.split("\n\n"))
    folder = next((t[0].removeprefix("worktree ") for t in trees if f"branch {ref}" in t), None)
    if folder is None:
        result = git(site.root, "update-ref", "-m", "loopstate land", ref, merged, tip, check=False)
        return complaint(result) if result.returncode else None
    holds_log = os.path.join(folder, site.prefix).rstrip("/") == site.root
    lines = _stage_log(repo, tip, merged) if holds_log else []
    # git itself refuses to overwrite an uncommitted edit.
    careful = ("--ff-only", "--no-autostash", "--no-overwrite-ignore")
    result = git(folder, *NO_HOOKS, "merge", *careful, merged, check=False)
    if result.returncode and lines:
        _stage(repo, "HEAD")
    if result.returncode:
        return f"uncommitted work in {folder} is in the way: {complaint(result)}"
    log_lines.append(repo.log.path, lines)
    return None


def _being_rewritten(git_dir: Path, branch: str) -> bool:
    """Such a worktree lists as detached, and will later move the branch back."""
    names = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
    files = (own / name for own in (git_dir, *git_dir.glob("worktrees/*")) for name in names)
    return any(
        f.is_file() and f.read_text().strip().removeprefix("refs/heads/") == branch for f in files
    )


def _stage_log(repo: Repository, tip: str, merged: str) -> list[str]:
    """The lines that the merge adds to a log that has uncommitted lines, as it nearly always does.

    With the merged log staged, git leaves the file alone, and both sides' lines can be kept.
    """
    root, name = repo.site.root, repo.log.name
    if not git_text(root, "status", "--porcelain=2", "--", name).startswith("1 .M"):
        return []
    old, new = (
        git(root, "cat-file", "blob", f"{commit}:./{name}", check=False).stdout
        for commit in (tip, merged)
    )
    added = new[len(old) :].decode(errors="replace").strip("\r\n") if new.startswith(old) else ""
    if added:
        _stage(repo, merged)
    return added.replace("\r\n", "\n").split("\n") if added else []


def _stage(repo: Repository, commit: str) -> None:
    git(repo.site.root, *NO_HOOKS, "restore", "--staged", f"--source={commit}", "--", repo.log.name)
