"""The change of a push, from what git's pre-push hook is told."""

from __future__ import annotations

import os

from loopstate.decide.change_rules import Change
from loopstate.guard import git_changes
from loopstate.repository.files import Repository
from loopstate.system.git import commit_of


def change_of(repo: Repository, told: str) -> Change:
    """`told` is the hook's standard input. A hook manager may have used it up."""
    folder = repo.site.here
    tips, old_tips = {}, {}
    for line in told.split("\n"):
        words = line.rsplit(maxsplit=3)  # the first may hold spaces, as `main@{1 day ago}` does
        if len(words) == 4:
            _source, tip, ref, old_tip = words
            tips[ref], old_tips[ref] = tip, old_tip
    # Over a commit that we lack, a push is either forced or about to be rejected.
    is_behind = any(old.strip("0") and not commit_of(folder, old) for old in old_tips.values())
    if not tips or is_behind:
        from loopstate.system import running_push

        updates = running_push.updates(folder)
        if updates is not None:
            tips = updates
        elif not tips:
            tips = _named_by_pre_commit()
    return git_changes.of_push(repo, tips, old_tips or git_changes.last_fetched(repo, tips))


def _named_by_pre_commit() -> dict[str, str]:
    """For `pre-commit run --hook-stage pre-push`, which a person or CI may start with no push."""
    branch = os.environ.get("PRE_COMMIT_REMOTE_BRANCH")
    if not branch:
        return {}
    local_branch = os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD")
    return {branch: os.environ.get("PRE_COMMIT_TO_REF") or local_branch}
