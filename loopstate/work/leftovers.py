"""List the worktrees that runs have left, and clean them up."""

from __future__ import annotations

import os

from loopstate.decide.situation import Situation
from loopstate.model.record import Record
from loopstate.model.worktree import Worktree
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.system.git import commit_of
from loopstate.work import main_tips, rescue, worktrees
from loopstate.work.unsaved import Unsaved, holdings_of

RUNNING = "running"
ORPHAN = "orphan"  # its run is over, and did not live to say how it ended


class Leftover(Record):
    name: str
    path: str
    branch: str
    base: str
    loop: str
    lease: int | None
    state: str  # RUNNING, ORPHAN, or its run's own outcome word
    unsaved: Unsaved | None
    removed: bool = False
    commit: str | None = None  # its branch's tip
    ways_back: list[str] = []  # to the work that was removed by force


class Leftovers(Record):
    worktrees: list[Leftover]


def review(repo: Repository, names: list[str], clean: bool, force: bool) -> Leftovers:
    """List the worktrees with these names, and clean them up if asked.

    With no names, all of them. Only `force` removes unsaved work, and nothing a live run's.
    """
    if not clean:
        return _review_all(repo, names, clean=False, force=False)
    worktrees.home(repo.site)  # refuses a folder outside git
    with worktrees.cleaning_lock(repo.site):
        rescue.forget_old(repo.site)
        return _review_all(repo, names, clean=True, force=force)


def _review_all(repo: Repository, names: list[str], clean: bool, force: bool) -> Leftovers:
    trees = worktrees.find_all(repo.site)
    situation = views.current(repo)  # afterwards, so that it has the lease of each tree found
    if names:
        trees = [tree for tree in trees if os.path.basename(tree.path) in names]
    if clean and trees:  # a pull request may have been merged on the remote
        repo = main_tips.with_newest_main(repo)
    return Leftovers([_review(repo, situation, tree, clean, force) for tree in trees])


def _review(
    repo: Repository, situation: Situation, tree: Worktree, clean: bool, force: bool
) -> Leftover:
    holdings = holdings_of(repo, tree)
    leftover = Leftover(
        name=os.path.basename(tree.path),
        path=tree.path,
        branch=tree.branch,
        base=tree.base,
        loop=tree.loop,
        lease=tree.lease,
        state=_state(situation, tree),
        unsaved=holdings.unsaved,
        commit=commit_of(repo.site.root, f"refs/heads/{tree.branch}") or None,
    )
    if not clean or leftover.state == RUNNING or (leftover.unsaved and not force):
        return leftover
    if leftover.unsaved:
        leftover.ways_back = rescue.keep(repo.site, tree, holdings)
    worktrees.remove(repo.site, tree)
    return leftover.but(removed=True)


def _state(situation: Situation, tree: Worktree) -> str:
    if worktrees.is_running(situation, tree):
        return RUNNING
    return tree.outcome or ORPHAN
