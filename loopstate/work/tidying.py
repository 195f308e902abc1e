"""With nobody watching, remove the worktrees that hold no work, or only work that is not wanted.

Most branches are merged or deleted long after their runs. So each run that ends looks at earlier
worktrees too. The start of that run has fetched main.
"""

from __future__ import annotations

import os
import random
import re
import time
from functools import partial

from loopstate.model.clock import DAY, HOUR
from loopstate.model.errors import LoopstateError
from loopstate.model.proposals import Proposal, ProposalState
from loopstate.model.worktree import Worktree
from loopstate.repository import proposal_book, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.git import commit_of
from loopstate.work import branches, rescue, unsaved, worktrees
from loopstate.work.unsaved import Unsaved

# A run leaves one at most, so this keeps up. They are drawn by lot, so that each gets its turn.
_LOOKED_AT = 10


def leave(
    repo: Repository, tree: Worktree, outcome: str, keep: bool = False, drop: bool = False
) -> None:
    """Tidy up at the end of a run. With `drop`, its own commits are not wanted."""
    worktrees.delete_folder(tree.scratch)
    tree = tree.but(outcome=outcome, left_at=time.time())
    try:
        worktrees.write_record(repo.site, tree)
        if not keep:
            _remove_own(repo, tree, drop)
    except (LoopstateError, OSError) as error:
        repo.warn(f"the worktree {tree.path} is kept: {error}")
    try:
        _remove_earlier(repo, tree)
    except (LoopstateError, OSError) as error:
        repo.warn(f"earlier worktrees are not cleaned up this time: {error}")


def after_review(repo: Repository, proposal: Proposal) -> str:
    """Remove a settled proposal's worktree and branch if they may go, and say where its work is."""
    tree = worktrees.of_branch(repo.site, proposal.branch)
    with worktrees.cleaning_lock(repo.site):
        is_gone = tree is not None and _remove_if_idle(repo, tree, _unwanted(proposal))
    if not is_gone:
        return f"The branch {proposal.branch} stays."
    way_back = f"git branch {proposal.branch} {proposal.commit[:12]}"
    return f"For {rescue.KEPT_FOR / DAY:.0f} days, `{way_back}` gets its commits back."


def _remove_own(repo: Repository, tree: Worktree, drop: bool) -> None:
    tip = commit_of(repo.site.root, f"refs/heads/{tree.branch}")
    is_named = is_proposed = False
    if tip not in ("", tree.base):
        is_named, is_proposed = views.look(repo.fresh(), partial(_why_awaited, tree))
    if is_named:  # main may have the commits here, while the inbox asks a person to push them
        return
    if is_proposed:
        worktrees.park(repo.site, tree)
    else:  # nobody has had the time to add a file since, so none is looked for
        _remove(repo, tree.but(left_at=0), unwanted=tip if drop else "")


def _why_awaited(tree: Worktree, situation: Transaction) -> tuple[bool, bool]:
    is_proposed = any(each.id == tree.lease for each in situation.ledger.open_proposals(tree.loop))
    return _is_named_in_the_inbox(tree, situation), is_proposed


def _remove_earlier(repo: Repository, own: Worktree) -> None:
    trees = [tree for tree in worktrees.on_record(repo.site) if tree.path != own.path]
    lock = worktrees.cleaning_lock(repo.site)
    if not trees or not lock.acquire():
        return
    try:
        for tree in trees:
            worktrees.rejoin(repo.site, tree)
        # The ledger comes first. A run that is over by then can add no work after we have looked.
        idle = views.look(repo.fresh(), partial(_idle_among, trees))
        for tree, unwanted in random.sample(idle, min(len(idle), _LOOKED_AT)):
            _remove_if_idle(repo, tree, unwanted)
    finally:
        lock.release()


def _idle_among(trees: list[Worktree], situation: Transaction) -> list[tuple[Worktree, str]]:
    """List the worktrees that nobody waits for, each with its commit if that is not wanted."""
    proposals = {proposal.branch: proposal for proposal in proposal_book.known(situation)}
    idle = []
    for tree in trees:
        proposal = proposals.get(tree.branch)
        if _may_be_running(tree, situation) or _is_named_in_the_inbox(tree, situation):
            continue
        if not proposal:
            idle.append((tree, ""))
        elif not proposal.is_open:
            idle.append((tree, _unwanted(proposal)))
    return idle


def _unwanted(proposal: Proposal) -> str:
    return "" if proposal.state == ProposalState.ACCEPTED else proposal.commit


def _remove_if_idle(repo: Repository, tree: Worktree, unwanted: str) -> bool:
    from loopstate.system.processes import is_in_use

    git_dir = unsaved.git_dir_of(repo.site, tree.path)
    if git_dir and os.path.exists(f"{git_dir}/locked"):  # by `git worktree lock`
        return False
    if branches.worktree_of(repo.site, tree.branch) not in (None, tree.path):
        return False  # a person has switched to its branch
    # In this order, so that no process can write there and exit between the two looks.
    return not is_in_use(tree.path) and _remove(repo, tree, unwanted)


def _remove(repo: Repository, tree: Worktree, unwanted: str) -> bool:
    """Remove a worktree and its branch, unless they hold any work besides an unwanted commit."""
    holdings = unsaved.holdings_of(repo, tree, stop_at_first=not unwanted)
    if holdings.unsaved:
        is_all_unwanted = holdings.commits == [unwanted] and not holdings.inner
        if holdings.unsaved == Unsaved.UNCOMMITTED or not is_all_unwanted:
            return False
        rescue.forget_old(repo.site)
        rescue.keep(repo.site, tree, holdings)
    worktrees.remove(repo.site, tree)
    return True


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
