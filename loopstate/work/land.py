"""The one serial door into a branch: guard, merge, verify, and move it only if it has not moved."""

from __future__ import annotations

import os
from functools import partial

from loopstate.gate.caller import Caller
from loopstate.guard import git_changes, verdict
from loopstate.model.errors import Deferred, LoopstateError, Refused
from loopstate.model.operation import FailedLanding
from loopstate.model.record import Record
from loopstate.read.main_branch import main_tip
from loopstate.read.site import own_git_dir
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.log_lines import new_id
from loopstate.system import git as door
from loopstate.system import refs
from loopstate.system.child import EXITED, Child, Command, NotStarted, passing_to
from loopstate.system.file_locks import Flock
from loopstate.system.git import NO_HOOKS, commit_of, complaint, git, git_text
from loopstate.system.signals import Alarm
from loopstate.work import branches, failed_landings, worktrees

_WAIT_FOR_TURN = 3600
_NO_LIMIT = 1e9
_FETCHED = "refs/loopstate-seen/landing"


class Landed(Record):
    landed: bool  # False if the work was in the branch already
    branch: str
    into: str
    commit: str | None


class _NeedsAPerson(Refused):
    pass


def land(
    repo: Repository, caller: Caller, branch: str | None, into: str | None, push: bool
) -> Landed:
    """With `push`, the branch to move is the remote's."""
    worktrees.home(repo.site)  # refuses a folder outside git
    branch = branch or refs.checked_out_branch(own_git_dir(repo.site.top or "")) or "HEAD"
    main = main_tip(repo.site, repo.policy)
    into = into or (main.name if main else "main")
    if branch == into and not push:
        raise LoopstateError(
            f"this is {into} itself. Run `land` in the run's worktree, or give --branch."
        )
    new_tip = _Landing(repo, caller, branch, into, push).run()
    return Landed(new_tip is not None, branch, into, new_tip)


class _Landing:
    def __init__(
        self, repo: Repository, caller: Caller, branch: str, into: str, push: bool
    ) -> None:
        self._repo = repo
        self._site = repo.site
        self._caller = caller
        self._branch = branch
        self._into = into
        self._push = push

    def run(self) -> str | None:
        views.look(self._repo, self._caller.require_standing)
        source = commit_of(self._site.here, self._branch)
        if not source:
            raise LoopstateError(f"there is no branch {self._branch!r} to land")
        turn = Flock(self._site.state_dir, "land.lock")
        if not turn.acquire(_WAIT_FOR_TURN):
            raise Deferred("another `land` is still at work; try again later")
        try:
            new_tip = self._land(source)
        except _NeedsAPerson as error:
            commit.update(self._repo.fresh(), partial(self._note_failure, source, str(error)))
            raise Refused(
                f"{error}\nNothing changed. "
                f"The work stays on {self._branch}, and the Human Inbox says so."
            ) from None
        finally:
            turn.release()
        commit.update(self._repo.fresh(), self._forget_failure)
        return new_tip

    def _land(self, source: str) -> str | None:
        site = self._site
        tip = self._tip()
        if door.is_ancestor(site.root, source, tip):
            return None
        self._guard(tip, source)
        worktrees.discard(site, str(worktrees.home(site) / "landing"))  # a killed call's
        folder = worktrees.add(site, "landing", "--detach", commit=tip)
        try:
            merged = self._merge(folder, source)
            self._verify(site.folder_in(folder))
        finally:
            worktrees.discard(site, folder)
        # Under the ledger's lock, no other loop can take over between this look and the move.
        with commit.write_lock(self._repo):
            self._guard(tip, merged)
            if self._push:
                self._move_remote(merged)
            else:
                self._move_here(tip, merged)
        return merged

    def _tip(self) -> str:
        ref = f"refs/heads/{self._into}"
        if self._push:
            ref = _FETCHED
            door.fetch_branch(self._site.root, self._repo.policy.remote, self._into, ref)
        tip = commit_of(self._site.root, ref)
        if not tip:
            raise LoopstateError(
                f"there is no branch {self._into!r} to land on. Name it with --into."
            )
        return tip

    def _guard(self, tip: str, source: str) -> None:
        repo = self._repo.fresh()
        change = git_changes.of_commits(repo, tip, source).but(branches=[self._into], pushed=True)
        views.look(repo, self._caller.require_standing)
        judgement = verdict.judge(repo, self._caller.name, self._caller.lease, change)
        if not judgement.allowed:
            raise Refused("\n".join(violation.message for violation in judgement.violations[:20]))

    def _merge(self, folder: str, source: str) -> str:
        message = f"Merge {self._branch} into {self._into}"
        arguments = ("merge", "--ff", "--no-edit", "-m", message, source)
        result = git(folder, *NO_HOOKS, *door.identity(folder), *arguments, check=False)
        if result.returncode == 0:
            return git_text(folder, "rev-parse", "HEAD")
        conflicts = git_text(folder, "diff", "--name-only", "--diff-filter=U").splitlines()
        if not conflicts:
            raise _NeedsAPerson(complaint(result))
        raise _NeedsAPerson(
            f"{self._branch} conflicts with {self._into} in {', '.join(conflicts[:10])}"
        )

    def _verify(self, folder: str) -> None:
        line = self._repo.policy.verify
        if not line:
            self._repo.warn("LOOP.md sets no `verify` command, so the merged result was not tested")
            return
        # The project's tests may use loopstate themselves, and must not act as this loop.
        blanked = {name: "" for name in os.environ if name.startswith("LOOPSTATE_")}
        command = Command(line, passing_to(2), passing_to(2), new_id(), folder, blanked)
        timeout = self._repo.policy.loop(self._caller.name).timeout or _NO_LIMIT
        alarm = Alarm()
        try:
            child = Child(command, alarm, life=timeout)
        except NotStarted as error:
            raise _NeedsAPerson(f"the verify command did not start: {error}") from None
        try:
            while alarm.wait(60) != EXITED:
                pass
        finally:
            code = child.end()
        if code:
            merged = f"{self._branch} merged into {self._into}"
            raise _NeedsAPerson(f"the verify command exited with {code} on {merged}")

    def _move_remote(self, merged: str) -> None:
        result = door.push_commit(self._site.root, self._repo.policy.remote, merged, self._into)
        if result.returncode == 0 or self._tip() == merged:  # perhaps only the reply was lost
            return
        why = complaint(result)
        if "fetch first" in why or "fast-forward" in why:
            raise self._has_moved()
        raise _NeedsAPerson(f"the push failed: {why}")

    def _move_here(self, tip: str, merged: str) -> None:
        if self._tip() != tip:
            raise self._has_moved()
        obstacle = branches.advance(self._repo.fresh(), self._into, tip, merged)
        if obstacle and self._tip() != tip:
            raise self._has_moved()
        if obstacle:
            raise _NeedsAPerson(obstacle)

    def _has_moved(self) -> Deferred:
        return Deferred(
            f"{self._into} moved during the verify command. Nothing changed; land again."
        )

    def _note_failure(self, source: str, failure: str, transaction: Transaction) -> None:
        gist = failure.partition(":")[0]
        record = FailedLanding(self._caller.name, self._branch, self._into, gist, transaction.now)
        record = record.but(commit=source, clone=failed_landings.clone_id(self._site))
        failed_landings.note(transaction, record, "Repair the branch and land it, or delete it.")

    def _forget_failure(self, transaction: Transaction) -> None:
        failed_landings.close(transaction, self._branch)
