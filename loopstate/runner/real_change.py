"""What a run really changed in its checkout, and what the guard says to that. Nothing is undone."""

from __future__ import annotations

import os
import time

from loopstate.decide import change_rules
from loopstate.decide.change_rules import Change, Violation
from loopstate.decide.situation import Situation
from loopstate.guard import disk_changes, git_changes, history, submodule_changes
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.ledger import Lease
from loopstate.model.names import CLAIMS_FILE, LOG_FILE, NPM_LOCKS, STATE_FILE
from loopstate.model.policy import Loop
from loopstate.model.reasons import traits
from loopstate.model.terms import Reason
from loopstate.model.wording import one_line
from loopstate.model.worktree import Worktree
from loopstate.read.agent_settings import agent_settings
from loopstate.read.site import seen_from
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.runner.checkout_files import fingerprint, loose_files
from loopstate.system.git import commit_of, git_text

_WRITTEN_BY_US = (LOG_FILE, STATE_FILE.lower(), CLAIMS_FILE)
_FILE_TIME_LAG = 0.05  # seconds by which a file's time may lag

_NAMED = 3  # violations, in a message


class ChangeWatch:
    """A watch on a run's checkout.

    It starts to watch when it is made, so what `setup` or a person left before does not count.
    Paths are from the top of the checkout, except in a Change.
    """

    def __init__(self, repo: Repository, loop: Loop, top: str, is_own: bool) -> None:
        """Note how the checkout stands now.

        `is_own` says that nobody but the run works in this checkout.
        """
        self._repo = repo
        self._site = seen_from(repo.site, top)
        self._loop = loop
        self._top = top
        self._is_own = is_own
        self._at_start = views.pauses_only(repo)
        if is_own:
            self._at_start = views.look_anyway(repo.fresh(), lambda situation: situation)
        self._head = commit_of(top, "HEAD") if self._site.top else ""
        self._earlier_commits = set(self._commits_in_reflog())
        self._submodules = submodule_changes.CommitWatch(top)
        self._since = time.time() - _FILE_TIME_LAG
        loose = loose_files(top)
        watched = self._protected(loose.ignored, are_ignored=True)
        watched += loose.uncommitted if is_own else self._protected(loose.uncommitted)
        self._before = {path: fingerprint(f"{top}/{path}") for path in watched}

    def violations(self) -> list[Violation]:
        if self._is_own:
            return self._in_own_worktree()
        return self._in_shared_checkout()

    def has_commits(self) -> bool:
        return bool(self._committed(self._own_commits()).paths)

    def edits(self) -> list[str]:
        """List the files that were changed and not committed, but for the log and the claims."""
        loose = loose_files(self._top)
        paths = self._changed(loose.uncommitted if self._site.top else loose.ignored)
        return [path for path in paths if self._name(path).lower() not in (LOG_FILE, CLAIMS_FILE)]

    def _in_shared_checkout(self) -> list[Violation]:
        loose = loose_files(self._top)
        paths = self._changed([*self._before, *self._protected(loose.ignored, are_ignored=True)])
        edited = self._changed(self._protected(loose.uncommitted))
        if edited:  # a merge that is under way may only carry them
            own = set(git_changes.of_uncommitted(self._here(), staged=False).paths)
            paths += [path for path in edited if self._name(path) in own]
        were_there = {self._name(path) for path in self._before}
        committed = set(self._committed(self._own_commits()).paths)
        committed.update(map(self._name, self._submodules.touched()))
        return self._about_the_paths([*map(self._name, paths), *sorted(committed - were_there)])

    def _in_own_worktree(self) -> list[Violation]:
        here = self._here()
        commits = self._own_commits()
        unlanded = commits
        if commits:
            main = git_changes.trunks(self._top, here.policy.main_names)
            beyond_main = self._rev_list(*commits, "--not", *main)
            unlanded = [commit for commit in commits if commit in beyond_main]
        change = self._committed(unlanded)
        loose = git_changes.of_uncommitted(here, staged=False)
        as_setup_left = self._before.keys() - self._changed(list(self._before))
        names = set(loose.paths) - set(map(self._name, as_setup_left))
        _add(change, loose, names)
        change.branches = disk_changes.current_branch(here.site)
        found = self._refused_throughout(change)
        ignored = [*self._before, *loose_files(self._top).ignored]
        ignored = self._changed(self._protected(ignored, are_ignored=True))
        others = set(map(self._name, [*ignored, *self._submodules.touched()]))
        if unlanded != commits:  # a push may have gone round `land` and the hooks
            others.update(self._committed(commits).paths)
        return self._about_the_paths(sorted(others - set(change.paths))) + found

    def _judge(self, situation: Situation, change: Change) -> list[Violation]:
        return change_rules.judge(situation, self._loop, None, change, agent_settings())

    def _refused_throughout(self, change: Change) -> list[Violation]:
        """List what the guard refuses both as of the run's start and as of its end.

        A claim, pause or rule that came or went during the run may not have held at the edit.
        """
        found = self._judge(self._at_start, change)
        if not found:
            return []
        at_end = views.look_anyway(self._repo.fresh(), lambda situation: situation)
        still = {each.path for each in self._judge(at_end, change)}
        found = [each for each in found if each.path in still or each.reason == Reason.REPORT_ONLY]
        return sorted(found, key=lambda each: not traits(each.reason).is_about_the_path)

    def _about_the_paths(self, names: list[str]) -> list[Violation]:
        theirs = []
        for name in dict.fromkeys(names):
            if name.lower() not in _WRITTEN_BY_US and not name.startswith(NPM_LOCKS):
                theirs.append(name)
        if not theirs:
            return []
        found = self._judge(self._at_start, Change(theirs))
        return [each for each in found if traits(each.reason).is_about_the_path]

    def _protected(self, paths: list[str], are_ignored: bool = False) -> list[str]:
        """List the denied paths, the policy files and the paths outside `may_edit` among these.

        Tools write ignored files anywhere, so `may_edit` does not bind those.
        """
        found = self._about_the_paths(list(map(self._name, paths)))
        if are_ignored and self._site.top:  # outside git, nothing tells those from the work
            found = [each for each in found if each.reason != Reason.OUTSIDE_PATHS]
        names = {each.path for each in found}
        return [path for path in paths if self._name(path) in names]

    def _changed(self, paths: list[str]) -> list[str]:
        return [path for path in paths if self._has_changed(path)]

    def _has_changed(self, path: str) -> bool:
        file = f"{self._top}/{path}"
        if path in self._before:
            return fingerprint(file) != self._before[path]
        try:  # an old file can come into view, as when a commit is undone
            return os.lstat(file).st_ctime >= self._since
        except OSError:
            return True

    def _name(self, path: str) -> str:
        return path.removeprefix(f"{self._site.prefix}/")

    def _here(self) -> Repository:
        return Repository(self._site, self._repo.clock)

    def _commits_in_reflog(self) -> list[str]:
        if not self._site.top:
            return []
        return history.made_in(self._top)

    def _own_commits(self) -> list[str]:
        """List the commits that were made in this checkout, and neither fetched nor undone."""
        made = [each for each in self._commits_in_reflog() if each not in self._earlier_commits]
        if self._is_own and not made and commit_of(self._top, "HEAD") not in ("", self._head):
            # Reflogs may be off. Then its commits are those that no other branch has.
            own_branch = [f"--exclude={name}" for name in disk_changes.current_branch(self._site)]
            if not git_text(self._top, "rev-list", "--walk-reflogs", "-1", "HEAD", check=False):
                others = (*own_branch, "--branches", "--remotes", self._head)
                return list(self._rev_list("HEAD", "--not", *others))
        return history.not_undone(self._top, made)

    def _committed(self, commits: list[str]) -> Change:
        """Describe what these commits touch, if in the end it differs from the run's start."""
        change = Change()
        if not commits:
            return change
        touched = history.touched_by(self._top, self._rev_list("--no-walk", *commits))
        names = set(map(self._name, touched))
        here = self._here()
        for tip in git_text(self._top, "merge-base", "--independent", *commits).split():
            if not git_text(self._top, "merge-base", self._head, tip, check=False):
                _add(change, Change(sorted(names)), names)  # a first commit, or an orphan branch
                continue
            differing = set(map(self._name, history.differing(self._top, self._head, tip)))
            _add(change, git_changes.of_commits(here, self._head, tip), names & differing)
        return change

    def _rev_list(self, *revisions: str) -> dict[str, list[str]]:
        return history.parents_of(self._top, *revisions)


def _add(whole: Change, part: Change, names: set[str]) -> None:
    """Add to `whole` what `part` does to these files."""
    paths = [path for path in part.paths if path in names]
    whole.paths = list(dict.fromkeys(whole.paths + paths))
    whole.leads_to |= part.leads_to
    whole.removed_pauses += [each for each in part.removed_pauses if each.place.path in names]


def summary(violations: list[Violation]) -> str:
    text = "; ".join(one_line(each.message, 140) for each in violations[:_NAMED])
    if len(violations) > _NAMED:
        text += f"; and {len(violations) - _NAMED:,} more"
    return text


def tell(repo: Repository, lease: Lease, tree: Worktree | None, found: list[Violation]) -> None:
    """Tell the inbox of a change that the guard refuses.

    A loop that does the same again adds no item while the first is open.
    """
    if lease.is_try:  # its person is there to see it
        return
    loop, what = lease.holder, summary(found)
    output = f"`loopstate log --show {lease.number}`"
    if tree:
        text = f"{loop} made a change that the guard refuses: {what}."
        step = (
            f"See {output}, and the worktree of {tree.branch}, which `loopstate worktrees` lists. "
            "Then close this item."
        )
        notice = Notice(ItemKind.GUARD, loop, text, step, loop)
    else:
        text = f"A protected file changed in the checkout while {loop} ran: {what}."
        step = f"If no person changed it, see {output}, and undo it. Then close this item."
        paths = " ".join(sorted(each.path or "" for each in found))
        notice = Notice(ItemKind.GUARD, f"checkout {paths}", text, step, loop)

    try:
        commit.update(repo.fresh(), lambda each: each.add_news(notice), finishing=lease.number)
    except (LoopstateError, OSError) as error:
        repo.warn(f"{text} The inbox could not be told: {error}")
