"""What a run's branch would bring to its target: as a proposal, and as a diff."""

from __future__ import annotations

import os

from loopstate.guard import history
from loopstate.model.ledger import Lease
from loopstate.model.proposals import SELF_LANDED, Proposal, ProposalState
from loopstate.model.secrets import scrubbed
from loopstate.model.wording import one_line
from loopstate.model.worktree import Worktree
from loopstate.read.cache import digest
from loopstate.read.main_branch import main_tip
from loopstate.repository import clone
from loopstate.repository.files import Repository
from loopstate.system import merged, trees
from loopstate.system.git import commit_of, git, git_text
from loopstate.work import main_tips

MAX_TITLE = 100  # characters
_KEPT_PATHS = 5
_DIFF = ("diff-tree", "-r", "--find-renames", "--ignore-submodules=none")


def of_run(repo: Repository, lease: Lease, tree: Worktree) -> Proposal | None:
    """Describe the commits on a run's branch, or give None if they change nothing."""
    top = repo.site.root_top
    tip = commit_of(top, f"refs/heads/{tree.branch}")
    main = main_tip(repo.site, repo.policy)
    if not main or tip in ("", tree.base):
        return None
    tips = main_tips.known(repo, main.name).both
    if tree.into:  # a branch of that name here may be another, or have a person's own commits
        tips = [main_tips.known(repo, tree.into).remote or tree.base]
    has_landed = merged.is_in_any(top, tip, tips)
    if has_landed and not history.made_in(tree.path):  # it has only caught up with main
        return None
    starts = [tree.base] if has_landed else tips
    base = git_text(top, "merge-base", tip, *starts, check=False) or tree.base
    paths = list(trees.between(top, base, tip))
    if not paths:
        return None
    proposal = Proposal(
        id=lease.number,
        loop=lease.holder,
        title=_title(top, tip, [base, tree.base]),
        made_at=lease.started,
        branch=tree.branch,
        into=tree.into or main.name,
        base=base,
        commit=tip,
        clone=clone.own_id(repo.site),
        patch=digest(merged.patch_between(top, base, tip)),
        paths=paths[:_KEPT_PATHS],
        target=lease.target or next(iter(lease.targets), ""),
        work={key: mark.fingerprint for key, mark in lease.serves.items()},
    )
    _count_lines(top, proposal)
    return as_landed(repo, proposal) if has_landed else proposal


def as_landed(repo: Repository, proposal: Proposal) -> Proposal:
    return proposal.but(state=ProposalState.ACCEPTED, settled_at=repo.clock(), reason=SELF_LANDED)


def _title(top: str, tip: str, starts: list[str]) -> str:
    """Take the subject of the run's first commit. Later ones are mostly its afterthoughts."""
    listing = ("rev-list", "--reverse", "--first-parent", "--no-commit-header", "--format=%s")
    subjects = git_text(top, *listing, "--encoding=UTF-8", tip, "--not", *starts, "--")
    return one_line(subjects.partition("\n")[0], MAX_TITLE) or "(no title)"


def _count_lines(top: str, proposal: Proposal) -> None:
    for row in git_text(top, *_DIFF, "--numstat", proposal.base, proposal.commit).splitlines():
        added, removed, _path = row.split("\t", 2)
        proposal.files += 1
        if added.isdecimal():  # a binary file has dashes
            proposal.added += int(added)
            proposal.removed += int(removed)


def diff(repo: Repository, proposal: Proposal, limit: int) -> str | None:
    """Spell a proposal's change, up to `limit` bytes, or give None if this clone lacks it.

    That of an open one is what accepting it now would bring, with any commits by a person.
    """
    top = repo.site.root_top
    base, tip = proposal.base, proposal.later_commit or proposal.commit
    if proposal.later_commit and proposal.is_open:
        tips = main_tips.known(repo, proposal.into).both
        base = git_text(top, "merge-base", tip, base, *tips, check=False) or base
    result = git(top, "-c", "core.quotePath=false", *_DIFF, "--patch", base, tip, check=False)
    if result.returncode:
        return None
    text = scrubbed(os.fsdecode(result.stdout[:limit]).replace("\r\n", "\n"))
    if len(result.stdout) > limit:
        text += f"\n… `git diff {base[:12]} {tip[:12]}` has the rest."
    return text
