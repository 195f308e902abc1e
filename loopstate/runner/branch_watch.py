"""Which branches a run changed, as git tells it. Fetching or checking one out changes nothing."""

from __future__ import annotations

import os
import time

from loopstate.model.errors import LoopstateError
from loopstate.model.runs import MAX_OWN_COMMITS, Result
from loopstate.model.site import Site
from loopstate.read.site import own_git_dir
from loopstate.system import reflog
from loopstate.system.git import git

_LOCAL = "refs/heads/"
_REMOTE = "refs/remotes/"


class BranchWatch:
    """A watch on the clone's branches during a run. It starts to watch when it is made."""

    def __init__(self, site: Site, checkout: str | None) -> None:
        self._site = site
        self._since = time.time()
        self._before = self._tips()
        self._made_earlier = set(self._commits_in(checkout))  # a reflog has only whole seconds

    def added_to(self, result: Result, checkout: str | None) -> Result:
        """Add to a result what the run has done in this checkout and to the clone's branches."""
        after = self._tips()
        if self._before is None or after is None:
            return result
        commits = [each for each in self._commits_in(checkout) if each not in self._made_earlier]
        branches = {_branch(ref): False for ref in (*self._before, *after)}
        for ref in self._changed(self._before, after, commits):
            branches[_branch(ref)] = True
        return result.but(commits=commits[-MAX_OWN_COMMITS:], branches=branches)

    def _commits_in(self, checkout: str | None) -> list[str]:
        if not checkout:
            return []
        try:
            return reflog.commits_made(own_git_dir(checkout), self._since)
        except (LoopstateError, OSError):  # the run may have deleted its checkout
            return []

    def _tips(self) -> dict[str, str] | None:
        """Map each local and remote branch to its commit, or return None if git cannot tell."""
        if not self._site.git_dir:
            return None
        fields = "--format=%(refname) %(objectname)"
        try:
            listed = git(self._site.root, "for-each-ref", fields, _LOCAL, _REMOTE, check=False)
        except (LoopstateError, OSError):
            return None
        if listed.returncode:
            return None
        return dict(row.split(" ") for row in os.fsdecode(listed.stdout).split("\n") if row)

    def _changed(self, before: dict[str, str], after: dict[str, str], made: list[str]) -> list[str]:
        on_remotes = {(_branch(ref), tip) for ref, tip in after.items() if ref.startswith(_REMOTE)}
        old_tips = set(before.values())
        changed = []
        for ref in before.keys() | after.keys():
            old, new = before.get(ref, ""), after.get(ref, "")
            if old == new:
                continue
            if ref.startswith(_REMOTE):
                is_a_look = not new or reflog.was_only_fetched(self._site.git_dir or "", ref, old)
            else:
                is_a_copy = (_branch(ref), new) in on_remotes or (not old and new in old_tips)
                is_a_look = is_a_copy and new not in made
            if not is_a_look:
                changed.append(ref)
        return changed


def _branch(ref: str) -> str:
    """Return the name of a ref's branch, case-folded as targets are."""
    if ref.startswith(_LOCAL):
        return ref.removeprefix(_LOCAL).casefold()
    return ref.removeprefix(_REMOTE).partition("/")[2].casefold()
