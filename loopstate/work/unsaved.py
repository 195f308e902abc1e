"""What exists only in a worktree, whatever the user's settings hide from `git status`."""

from __future__ import annotations

import os
import re
from pathlib import Path

from loopstate.guard import history, submodule_changes
from loopstate.guard.git_changes import trunks
from loopstate.guard.uncommitted import ON_A_COPY, honest_index
from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.model.word import Word
from loopstate.model.worktree import Worktree
from loopstate.read.site import own_git_dir
from loopstate.repository.files import Repository
from loopstate.system import merged
from loopstate.system.files import read_bytes
from loopstate.system.git import commit_of, git
from loopstate.system.git_folders import commit_in, is_git_dir, lines_in
from loopstate.work import main_tips, submodules

_AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
_LEAVES_A_DETACHED_HEAD = re.compile(r"\w+ checkout: moving from ([0-9a-f]{40,}) to ")
_CLONES = re.compile(r"(\w+) clone: ")


class Unsaved(Word):
    """What removing a worktree would lose."""

    UNCOMMITTED = "uncommitted changes"
    UNMERGED = "unmerged commits"


class InnerRepository(Record):
    """A submodule or a nested repository, with work of its own."""

    folder: str  # its checkout or, if that is gone, git's folder for it
    head: str
    has_edits: bool = False


class Holdings(Record):
    commits: list[str] = []  # the tips of those that main lacks
    has_edits: bool = False
    inner: list[InnerRepository] = []
    is_unreadable: bool = False  # git cannot say what its files hold

    @property
    def unsaved(self) -> Unsaved | None:
        if self.has_edits or self.is_unreadable or any(each.has_edits for each in self.inner):
            return Unsaved.UNCOMMITTED
        if self.commits or self.inner:
            return Unsaved.UNMERGED
        return None


def holdings_of(repo: Repository, tree: Worktree, stop_at_first: bool = False) -> Holdings:
    """Find the work that only a worktree holds.

    Each step costs more than the one before. The last walks through every folder.
    """
    git_dir = git_dir_of(repo.site, tree.path)
    branch_tip = commit_of(repo.site.root, f"refs/heads/{tree.branch}")
    found = Holdings(commits=[branch_tip] if branch_tip else [])
    try:
        found.commits = _unmerged(repo, tree, found.commits, git_dir)
        if stop_at_first and found.unsaved:
            return found
        if os.path.isdir(tree.path):
            if not git_dir or not os.path.isfile(f"{tree.path}/.git"):
                return found.but(is_unreadable=True)  # git would answer for the one around it
            if submodule_changes.out_of_gits_sight(tree.path):
                return found.but(is_unreadable=True)
            found.has_edits = is_edited(tree.path) or _has_later_files(tree)
        if stop_at_first and found.unsaved:
            return found
        if git_dir:
            found.inner = _inner_work(repo.site, tree.path, git_dir)
    except (LoopstateError, OSError):
        found.is_unreadable = True
    return found


def git_dir_of(site: Site, worktree: str) -> str | None:
    """Find git's folder for a worktree.

    It keeps the HEAD and the submodules if the rest is deleted.
    """
    for pointer in Path(site.git_dir or "").glob("worktrees/*/gitdir"):
        target = pointer.parent / os.fsdecode(read_bytes(str(pointer)) or b"").strip()
        if os.path.realpath(target.parent) == os.path.realpath(worktree):
            return str(pointer.parent)
    return None


def checkouts_in(worktree: str) -> list[str]:
    """List submodules and nested repositories, in ignored folders too. Outer ones come first."""
    found = []
    for folder, subfolders, _ in os.walk(worktree):
        if folder != worktree and _is_a_checkout(folder):
            found.append(folder)
        if ".git" in subfolders:
            subfolders.remove(".git")
    return found


def _is_a_checkout(folder: str) -> bool:
    return history.is_checked_out(folder) and os.path.exists(f"{own_git_dir(folder)}/HEAD")


def is_edited(folder: str) -> bool:
    # A submodule's own edits are looked for in the submodule.
    status = ("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
    with honest_index(folder, env={}) as copy:
        return bool(git(folder, *ON_A_COPY, *status, env=copy).stdout)


def _has_later_files(tree: Worktree) -> bool:
    """Tell whether a person has put an ignored file there, or changed one, since the run ended."""
    if not tree.left_at:
        return False
    for name in os.fsdecode(git(tree.path, "ls-files", "-z", "--others").stdout).split("\0"):
        if name and "__pycache__/" not in name:
            status = os.lstat(f"{tree.path}/{name}")
            # A package manager's new link to a shared file changes that file's ctime everywhere.
            if (status.st_ctime if status.st_nlink == 1 else status.st_mtime) > tree.left_at:
                return True
    return False


def _unmerged(repo: Repository, tree: Worktree, tips: list[str], git_dir: str | None) -> list[str]:
    top = repo.site.root_top
    if git_dir:  # the run may have left its branch
        tips = [*tips, commit_in(git_dir, "HEAD"), *_set_aside(git_dir)]
    tips = [tip for tip in dict.fromkeys(tips) if tip not in ("", tree.base)]
    if not tips:
        return []
    mains = [commit_of(top, ref) for ref in trunks(top, repo.policy.main_names)]
    for name in repo.policy.main_names:
        mains += main_tips.known(repo, name).both
    saved = [f"^{commit}" for commit in (*mains, tree.base) if commit]
    new = _reached(repo.site.git_dir or "", tips + saved)
    return [tip for tip in tips if tip in new and not merged.is_in_any(top, tip, mains)]


def _set_aside(git_dir: str) -> list[str]:
    """List the commits that no ref has.

    They were left behind on a detached HEAD, or stashed by a rebase or merge.
    """
    tips = _in_reflog(git_dir, _LEAVES_A_DETACHED_HEAD)
    for name in _AUTOSTASHES:
        tips += (read_bytes(f"{git_dir}/{name}") or b"").decode().split()
    tips += lines_in(git_dir, "for-each-ref", "--format=%(objectname)", "refs/worktree/")
    unnamed = _reached(git_dir, tips, "--not", "--branches", "--remotes", "--tags")
    return [tip for tip in tips if tip in unnamed]


def _in_reflog(git_dir: str, pattern: re.Pattern[str]) -> list[str]:
    if not commit_in(git_dir, "HEAD"):
        return []
    log = ("log", "--walk-reflogs", "--no-show-signature", "--encoding=none", "--format=%H %gs")
    matches = [pattern.match(line) for line in lines_in(git_dir, *log, "HEAD", "--")]
    return [match[1] for match in matches if match]


def _reached(git_dir: str, revisions: list[str], *more: str) -> set[str]:
    if not revisions:
        return set()
    return set(lines_in(git_dir, "rev-list", "--ignore-missing", "--stdin", *more, given=revisions))


def _inner_work(site: Site, worktree: str, git_dir: str) -> list[InnerRepository]:
    saved_by_folder = {}
    for each in submodules.checked_out_in(site, worktree):
        # Its pin shares the fate of the worktree's commits, and is kept when that is removed.
        saved_by_folder[each.folder] = [each.pin, *_tips_in(each.lasting.git_dir)]
    found = []
    seen = set()
    for folder in checkouts_in(worktree):
        own = own_git_dir(folder)
        seen.add(own)
        has_edits = is_edited(folder)
        if has_edits or _has_own_commits(own, saved_by_folder.get(folder, [])):
            found.append(InnerRepository(folder, commit_in(own, "HEAD"), has_edits))
    for own in _submodule_repositories(git_dir):
        lasting = f"{site.git_dir}{own.removeprefix(git_dir)}"
        if os.path.realpath(own) not in seen and _has_own_commits(own, _tips_in(lasting)):
            found.append(InnerRepository(own, commit_in(own, "HEAD")))
    return found


def _submodule_repositories(git_dir: str) -> list[str]:
    """List the submodules' repositories in a git folder.

    One stays there after `git submodule deinit` or `git rm`.
    """
    found = []
    for folder, subfolders, _ in os.walk(f"{git_dir}/modules"):
        if is_git_dir(folder):
            found.append(folder)
            subfolders[:] = [name for name in subfolders if name == "modules"]
    return found


def _tips_in(lasting: str) -> list[str]:
    """List the tips that the user can see in a lasting repository.

    A landing that failed has left hidden refs too.
    """
    if not is_git_dir(lasting):
        return []
    return lines_in(lasting, "rev-list", "--no-walk", f"--exclude={submodules.KEPT}*", "--all")


def _has_own_commits(git_dir: str, saved: list[str]) -> bool:
    tips = [commit_in(git_dir, "HEAD"), *_set_aside(git_dir)]
    elsewhere = ["--remotes"]
    if os.path.exists(f"{git_dir}/commondir"):  # a worktree of a repository that outlives it
        elsewhere += ["--branches", "--tags"]
    else:
        tips += lines_in(git_dir, "for-each-ref", "--format=%(objectname)", "refs/heads/")
        tips.append(commit_in(git_dir, "refs/stash"))
    revisions = [tip for tip in tips if tip]
    revisions += [f"^{commit}" for commit in saved + _in_reflog(git_dir, _CLONES)]
    return bool(_reached(git_dir, revisions, "--max-count=1", "--not", *elsewhere))
