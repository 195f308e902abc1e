"""The root's checkout, which loopstate shares with people, agents and git."""

from __future__ import annotations

import os

from loopstate.model.site import Site
from loopstate.read.cache import digest
from loopstate.read.site import own_git_dir
from loopstate.system import files, pre_commit

# pre-commit fails a commit if a file changes meanwhile, and these can lose such a change.
_OTHER_HOOK_MANAGERS = (".husky", "lefthook.yml", ".lefthook.yml")
_REBASES = ("rebase-merge", "rebase-apply")  # `git rebase --continue` refuses an unstaged edit


def may_change(site: Site, path: str) -> bool:
    """Whether we may write a tracked file just now. If not, a later write makes up for it."""
    if not site.git_dir:
        return True
    if files.is_another_users(path):
        return False
    worktree = site.root_top
    git_dir = own_git_dir(worktree)
    if any(os.path.isdir(f"{git_dir}/{name}") for name in _REBASES):
        return False
    if not _has_hook_manager(site):
        return True
    from loopstate.system import processes

    return not processes.is_committing_in(worktree)


def checkout_id(folder: str) -> str:
    """Tells one checkout from all others, on any machine, without giving its path away."""
    return digest(f"{os.uname().nodename} {folder}")[:16]


def _has_hook_manager(site: Site) -> bool:
    if pre_commit.is_used_in(site.root_top, site.git_dir or ""):
        return True
    return any(os.path.exists(f"{site.root_top}/{name}") for name in _OTHER_HOOK_MANAGERS)
