"""Which clones may say that a committed cause of an inbox item is gone.

One that lacks the cause may merely be behind. So it must have seen the cause, or be past the commit
at which another clone saw it. That other may never call again, as with a container.
"""

from __future__ import annotations

from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import RUNNERS, Item
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction


def bring_up_to_date(repo: Repository, transaction: Transaction) -> None:
    items = transaction.inbox.items.values()
    committed = [each for each in items if each.is_in_several_checkouts and not each.cause_is_gone]
    here = transaction.checkout
    if transaction.files_seen_in == RUNNERS:
        here = RUNNERS
    last_seen_here = [each for each in committed if not each.commit and each.was_last_seen_in(here)]
    only_elsewhere = [each for each in committed if each.commit and not each.was_seen_in(here)]
    if not repo.site.git_dir or not (last_seen_here or only_elsewhere):
        return
    try:
        _compare_commits(repo.site.root, here, last_seen_here, only_elsewhere)
    except LoopstateError:
        return  # a decision must not fail for this, and those that saw the cause can close it


def _compare_commits(
    root: str, here: str, last_seen_here: list[Item], only_elsewhere: list[Item]
) -> None:
    from loopstate.system.git import commit_of, is_ancestor

    head = commit_of(root, "HEAD")
    for item in last_seen_here:
        item.commit = head
    commits = {item.commit for item in only_elsewhere} - {head}
    passed = {commit for commit in commits if is_ancestor(root, commit, "HEAD")}
    for item in only_elsewhere:
        if item.commit in passed:
            item.seen_in.insert(0, here)
