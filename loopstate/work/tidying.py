"""With nobody watching, remove the worktrees that hold no work.

Most branches are merged on the remote, long after their runs. So each run that ends looks at
earlier worktrees too. The start of that run has fetched main.
"""

from __future__ import annotations

import os
import random
import re
import time
from functools import partial

from loopstate.model.clock import HOUR
from loopstate.model.errors import LoopstateError
from loopstate.model.worktree import Worktree
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.git import commit_of
from loopstate.work import unsaved, worktrees

# A run leaves one at most, so this keeps up. They are drawn by lot, so that each gets its turn.
_LOOKED_AT = 10


def leave(repo: Repository, tree: Worktree, outcome: str, keep: bool = False) -> None:
    """Remove the worktrees that hold no work, and keep the rest, at the end of a run."""
    worktrees.delete_folder(tree.scratch)
    try:
        worktrees.write_record(repo.site, tree.but(outcome=outcome, left_at=time.time()))
        if not keep:
            _remove_own(repo, tree)
    except (LoopstateError, OSError) as error:
        repo.warn(f"the worktree {tree.path} is kept: {error}")
    try:
        _remove_earlier(repo, tree)
    except (LoopstateError, OSError) as error:
        repo.warn(f"earlier worktrees are not cleaned up this time: {error}")


def _remove_own(repo: Repository, tree: Worktree) -> None:
    if unsaved.holds_work(repo, tree):
        return
    # Main may have the commits here, while the inbox asks a person to push them from this branch.
    has_commits = commit_of(repo.site.root, f"refs/heads/{tree.branch}") not in ("", tree.base)
    if has_commits and views.look(repo.fresh(), partial(_is_named_in_the_inbox, tree)):
        return
    worktrees.remove(repo.site, tree)


def _remove_earlier(repo: Repository, own: Worktree) -> None:
    trees = [tree for tree in worktrees.on_record(repo.site) if tree.path != own.path]
    lock = worktrees.cleaning_lock(repo.site)
    if not trees or not lock.acquire():
        return
    try:
        # The ledger comes first. A run that is over by then can add no work after we have looked.
        idle = views.look(repo.fresh(), partial(_idle_among, trees))
        for tree in random.sample(idle, min(len(idle), _LOOKED_AT)):
            if _may_go(repo, tree):
                worktrees.remove(repo.site, tree)
    finally:
        lock.release()


def _idle_among(trees: list[Worktree], situation: Transaction) -> list[Worktree]:
    idle = []
    for tree in trees:
        if not _may_be_running(tree, situation) and not _is_named_in_the_inbox(tree, situation):
            idle.append(tree)
    return idle


def _may_go(repo: Repository, tree: Worktree) -> bool:
    from loopstate.system.processes import is_in_use

    git_dir = unsaved.git_dir_of(repo.site, tree.path)
    if git_dir and os.path.exists(f"{git_dir}/locked"):  # by `git worktree lock`
        return False
    # In this order, so that no process can write there and exit between the two looks.
    return not is_in_use(tree.path) and not unsaved.holds_work(repo, tree)


def _may_be_running(tree: Worktree, situation: Transaction) -> bool:
    """Say whether a worktree's run may still be using it.

    A command may call `finish` itself. Its `run` then has yet to look at what it changed.
    """
    if tree.outcome:
        return False
    ended = situation.ended_run(tree.loop, tree.lease or 0)
    if ended:
        return situation.now < ended.end + HOUR
    return worktrees.is_running(situation, tree)


def _is_named_in_the_inbox(tree: Worktree, situation: Transaction) -> bool:
    """Say whether an open item names a worktree's branch.

    Such an item sends a person to the branch, or to the files that the guard refused.
    """
    for item in situation.inbox.open_items():
        if re.search(rf"{re.escape(tree.branch)}\b", f"{item.text} {item.step}"):
            return True
    return False
