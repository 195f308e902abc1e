"""Learn from git what people have done with the proposals. Only the transaction changes.

The branches are read from git's files, and each answer is cached by its commits. So git is
started only when a branch has moved.
"""

from __future__ import annotations

import os

from loopstate.model.errors import LoopstateError
from loopstate.model.proposals import DELETED, IGNORED, IGNORED_AFTER, Proposal, ProposalState
from loopstate.read.main_branch import remote_tip
from loopstate.repository import clone, proposal_book
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system import refs

_CACHED = "merged proposals"


def follow(repo: Repository, transaction: Transaction) -> None:
    """Settle the proposals that were merged, deleted or ignored."""
    if not repo.site.git_dir:
        return
    merges = _Merges(repo)
    for proposal in transaction.ledger.proposals:
        try:
            _follow_one(repo, transaction, proposal, merges)
        except (LoopstateError, OSError):
            continue  # git cannot tell, so it stays as it is
    merges.remember()


def is_here(repo: Repository, transaction: Transaction, proposal: Proposal) -> bool:
    """Say whether it was made in this clone. Elsewhere, a missing branch means nothing."""
    return not transaction.shared or proposal.clone == clone.known_id(repo.site)


def _follow_one(
    repo: Repository, transaction: Transaction, proposal: Proposal, merges: _Merges
) -> None:
    is_ours = is_here(repo, transaction, proposal)
    tip = is_ours and refs.commit_at(repo.site.git_dir or "", f"refs/heads/{proposal.branch}")
    if tip:
        proposal.later_commit = "" if tip in (proposal.commit, proposal.base) else tip
    if merges.have(proposal):
        proposal_book.settle(transaction, proposal, ProposalState.ACCEPTED)
    elif not proposal.is_open or proposal.url:  # only GitHub knows why that one is gone
        return
    elif (
        is_ours and not tip and not proposal.pushed_as and not _is_on_another_branch(repo, proposal)
    ):
        proposal_book.settle(transaction, proposal, ProposalState.REJECTED, DELETED)
    elif proposal.made_at < transaction.now - IGNORED_AFTER and not is_touched(repo, proposal):
        proposal_book.settle(transaction, proposal, ProposalState.WITHDRAWN, IGNORED)


def is_touched(repo: Repository, proposal: Proposal) -> bool:
    """Say whether a person has committed to it, on its branch or in its worktree."""
    git_dir = repo.site.git_dir or ""
    own_git_dir = f"{git_dir}/worktrees/{os.path.basename(proposal.branch)}"
    head = refs.head_of(own_git_dir, git_dir) if os.path.isdir(own_git_dir) else None
    return bool(proposal.later_commit) or head not in (None, proposal.commit)


def _is_on_another_branch(repo: Repository, proposal: Proposal) -> bool:
    """Say whether its commits live on, as after a rename, a push, or a merge into other work."""
    from loopstate.system.git import git_text

    listing = ("for-each-ref", "--count=1", "--contains", proposal.later_commit or proposal.commit)
    return bool(git_text(repo.site.root, *listing, "refs/heads/", "refs/remotes/", check=False))


class _Merges:
    """Which proposals are in the branch that they are meant for, here or on the remote."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._known: dict[str, bool] = repo.reader.cache.load(_CACHED, "") or {}
        self._asked: dict[str, bool] = {}
        self._tips: dict[str, list[str]] = {}  # by branch

    def have(self, proposal: Proposal) -> bool:
        tips = self._tips_of(proposal.into)
        question = " ".join([proposal.commit, proposal.later_commit, *tips])
        if question in self._known:
            self._asked[question] = self._known[question]
        else:
            self._asked[question] = bool(tips) and self._ask_git(proposal, tips)
        return self._asked[question]

    def remember(self) -> None:
        if self._asked != self._known:
            self._repo.reader.cache.save(_CACHED, "", self._asked)

    def _tips_of(self, branch: str) -> list[str]:
        if branch not in self._tips:
            site = self._repo.site
            local = refs.commit_at(site.git_dir or "", f"refs/heads/{branch}")
            tips = (local, remote_tip(site, self._repo.policy, branch))
            self._tips[branch] = [tip for tip in dict.fromkeys(tips) if tip]
        return self._tips[branch]

    def _ask_git(self, proposal: Proposal, tips: list[str]) -> bool:
        from loopstate.system import merged

        top = self._repo.site.root_top
        if proposal.later_commit and merged.is_in_any(top, proposal.later_commit, tips):
            return True
        if not merged.may_change(top, proposal.base, tips, proposal.paths):
            return False
        return merged.is_in_any(top, proposal.commit, tips)
