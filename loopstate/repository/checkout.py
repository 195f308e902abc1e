"""The root's checkout, which loopstate shares with people, agents and git."""

from __future__ import annotations

import os
import time

from loopstate.model.clock import HOUR
from loopstate.model.site import Site
from loopstate.read.cache import digest
from loopstate.read.site import own_git_dir
from loopstate.system import files, pre_commit, refs
from loopstate.system.polling import tries

# pre-commit fails a commit if a file changes meanwhile, and these can lose such a change.
_OTHER_HOOK_MANAGERS = (".husky", "lefthook.yml", ".lefthook.yml")
_REBASES = ("rebase-merge", "rebase-apply")  # `git rebase --continue` refuses an unstaged edit
_STALE_LOCK = 600  # seconds; a git that crashed has left it


def may_change(site: Site, path: str) -> bool:
    """Whether we may write a tracked file just now. If not, a later write makes up for it."""
    if not site.git_dir:
        return True
    if files.is_another_users(path):
        return False
    worktree = site.root_top
    git_dir = own_git_dir(worktree)
    if _is_rebasing(git_dir):
        return False
    if _has_hook_manager(site):
        from loopstate.system import processes

        if processes.is_committing_in(worktree):
            return False
    return _git_has_finished_writing(git_dir)


def _is_rebasing(git_dir: str) -> bool:
    """One that was abandoned must not keep the log and the inbox silent for ever."""
    last_step = max(files.changed_at(f"{git_dir}/{name}") for name in _REBASES) / 1e9
    return last_step > time.time() - HOUR and refs.checked_out_branch(git_dir) is None


def _git_has_finished_writing(git_dir: str) -> bool:
    """A checkout deletes each file and makes it anew, under the index's lock."""
    for _ in tries(patience=0.5, pause=0.005):
        locked_at = files.changed_at(f"{git_dir}/index.lock") / 1e9
        if locked_at < time.time() - _STALE_LOCK:  # or there is none
            return True
    return False


def checkout_id(folder: str) -> str:
    """Tells one checkout from all others, on any machine, without giving its path away."""
    return digest(files.with_host(folder))[:16]


def _has_hook_manager(site: Site) -> bool:
    if pre_commit.is_used_in(site.root_top, site.git_dir or ""):
        return True
    return any(os.path.exists(f"{site.root_top}/{name}") for name in _OTHER_HOOK_MANAGERS)
