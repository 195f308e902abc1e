"""List the worktrees that runs have left, and clean them up."""

from __future__ import annotations

import os

from loopstate.decide.situation import Situation
from loopstate.model.record import Record
from loopstate.model.worktree import Worktree
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.work import worktrees
from loopstate.work.worktrees import Unsaved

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


class Leftovers(Record):
    worktrees: list[Leftover]


def review(repo: Repository, names: list[str], clean: bool, force: bool) -> Leftovers:
    """With no names, all of them. Only `force` removes unsaved work, and nothing a live run's."""
    trees = worktrees.find_all(repo.site)
    situation = views.current(repo)  # afterwards, so that it has the lease of each tree found
    found = []
    for tree in trees:
        name = os.path.basename(tree.path)
        if names and name not in names:
            continue
        leftover = Leftover(
            name=name,
            path=tree.path,
            branch=tree.branch,
            base=tree.base,
            loop=tree.loop,
            lease=tree.lease,
            state=_state(situation, tree),
            unsaved=worktrees.unsaved_work(repo, tree),
        )
        if clean and leftover.state != RUNNING and (force or not leftover.unsaved):
            worktrees.remove(repo, tree)
            leftover.removed = True
        found.append(leftover)
    return Leftovers(found)


def _state(situation: Situation, tree: Worktree) -> str:
    if tree.outcome:
        return tree.outcome
    lease = tree.lease or 0
    if situation.ledger.run_of(tree.loop, lease) and not situation.ended_run(tree.loop, lease):
        return RUNNING
    return ORPHAN
