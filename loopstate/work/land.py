"""The one serial door into a branch: guard, merge, verify, and move it only if it has not moved."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import partial

from loopstate.gate.caller import Caller
from loopstate.guard import git_changes, verdict
from loopstate.model.errors import Deferred, LoopstateError, Refused
from loopstate.model.operation import FailedLanding
from loopstate.read.cache import digest
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import FAILED_LANDINGS
from loopstate.system.child import EXITED, Alarm, Child, argv, passing_to
from loopstate.system.file_locks import Flock
from loopstate.system.git import NO_HOOKS, complaint, git, git_text
from loopstate.work import branches, worktrees

_WAIT_FOR_DOOR = 3600


class _NeedsAPerson(Refused):
    pass


@dataclass
class Landing:
    repo: Repository
    caller: Caller
    branch: str
    into: str
    push: bool  # the branch to move is the remote's

    def land(self) -> str | None:
        """The new tip, or None if the work was in the branch already."""
        views.look(self.repo, self.caller.require_standing)
        if not (source := worktrees.commit_of(self.repo.site, self.branch)):
            raise LoopstateError(f"there is no branch {self.branch!r} to land")
        door = Flock(self.repo.site.state_dir, "land.lock")
        if not door.acquire(_WAIT_FOR_DOOR):
            raise Deferred("another `land` is still at work; try again later")
        try:
            tip = self._land(source)
        except _NeedsAPerson as error:
            commit.update(self.repo.fresh(), partial(self._note, source, str(error)))
            raise Refused(
                f"{error}\nNothing changed. "
                f"The work stays on {self.branch}, and the Human Inbox says so."
            ) from None
        finally:
            door.release()
        commit.update(self.repo.fresh(), partial(self._note, source, None))
        return tip

    def _land(self, source: str) -> str | None:
        site, tip = self.repo.site, self._tip()
        if git(site.root, "merge-base", "--is-ancestor", source, tip, check=False).returncode == 0:
            return None
        self._guard(tip, source)
        worktrees.discard(site, str(worktrees.home(site) / "landing"))  # a killed call's
        folder = worktrees.add(site, "landing", "--detach", commit=tip)
        try:
            merged = self._merge(folder, source)
            self._verify(os.path.join(folder, site.prefix))
        finally:
            worktrees.discard(site, folder)
        # Under the ledger's lock, no other loop can take over between this look and the move.
        with commit.write_lock(self.repo):
            self._guard(tip, merged)
            self._push(merged) if self.push else self._move(tip, merged)
        return merged

    def _tip(self) -> str:
        ref = f"refs/heads/{self.into}"
        if self.push:
            remote, ref = ref, "refs/loopstate-seen/landing"
            git(
                self.repo.site.root,
                *NO_HOOKS,
                "fetch",
                "-q",
                "--no-tags",
                "--no-write-fetch-head",
                "--",
                self.repo.policy.remote,
                f"+{remote}:{ref}",
                timeout=120,
            )
        if not (tip := worktrees.commit_of(self.repo.site, ref)):
            raise LoopstateError(
                f"there is no branch {self.into!r} to land on. Name it with --into."
            )
        return tip

    def _guard(self, tip: str, source: str) -> None:
        repo = self.repo.fresh()
        change = git_changes.of_git(repo.site, repo.policy.main_names, base=tip, tip=source)
        views.look(repo, self.caller.require_standing)
        if found := verdict.judge(
            repo, self.caller.name, self.caller.lease, change.but(branches=[self.into], pushed=True)
        ).violations:
            raise Refused("\n".join(violation.message for violation in found[:20]))

    def _merge(self, folder: str, source: str) -> str:
        named = git(folder, "var", "GIT_COMMITTER_IDENT", check=False).returncode == 0
        identity = (
            () if named else ("-c", "user.name=loopstate", "-c", "user.email=loopstate@localhost")
        )
        message = f"FailedLanding {self.branch} into {self.into}"
        result = git(
            folder,
            *NO_HOOKS,
            *identity,
            "merge",
            "--ff",
            "--no-edit",
            "-m",
            message,
            source,
            check=False,
        )
        if result.returncode:
            files = git_text(folder, "diff", "--name-only", "--diff-filter=U").splitlines()
            raise _NeedsAPerson(
                f"{self.branch} conflicts with {self.into} in {', '.join(files[:10])}"
                if files
                else complaint(result)
            )
        return git_text(folder, "rev-parse", "HEAD")

    def _verify(self, folder: str) -> None:
        if not (command := self.repo.policy.verify):
            self.repo.warnings.append(
                "LOOP.md sets no `verify` command, so the merged result was not tested"
            )
            return
        alarm, limit = Alarm(), self.repo.policy.loop(self.caller.name).timeout or 1e9
        # The project's tests may use loopstate themselves, and must not act as this loop.
        blank = dict.fromkeys((name for name in os.environ if name.startswith("LOOPSTATE_")), "")
        try:
            child = Child(
                argv(command),
                folder,
                blank,
                passing_to(2),
                passing_to(2),
                alarm,
                limit,
                stdin=False,
            )
        except OSError as error:
            raise _NeedsAPerson(f"the verify command did not start: {error}") from None
        try:
            while alarm.wait(60) != EXITED:
                pass
        finally:
            code = child.end()
        if code:
            raise _NeedsAPerson(
                f"the verify command exited with {code} on {self.branch} merged into {self.into}"
            )

    def _moved(self) -> Deferred:
        return Deferred(
            f"{self.into} moved during the verify command. Nothing changed; land again."
        )

    def _push(self, merged: str) -> None:
        result = git(
            self.repo.site.root,
            *NO_HOOKS,
            "push",
            "--porcelain",
            "--",
            self.repo.policy.remote,
            f"{merged}:refs/heads/{self.into}",
            check=False,
            timeout=120,
        )
        if result.returncode and self._tip() != merged:
            why = complaint(result)
            raise (
                self._moved()
                if "fetch first" in why or "fast-forward" in why
                else _NeedsAPerson(f"the push failed: {why}")
            )

    def _move(self, tip: str, merged: str) -> None:
        if self._tip() != tip:
            raise self._moved()
        if obstacle := branches.advance(self.repo.fresh(), self.into, tip, merged):
            raise self._moved() if self._tip() != tip else _NeedsAPerson(obstacle)

    def _note(self, source: str, failure: str | None, t: Transaction) -> None:
        name = digest(f"{self.branch} {self.into}")[:12]
        if failure:
            t.records.put(
                FAILED_LANDINGS + name,
                FailedLanding(
                    self.caller.name, self.branch, self.into, failure.partition(":")[0], t.now
                ),
            )
            t.tell(
                f"land:{name}",
                f"{source} {failure[:20]}",
                f"{self.caller.name} could not land {self.branch}: {failure}",
            )
        elif t.records.get(FAILED_LANDINGS + name):
            t.records.put(FAILED_LANDINGS + name, None)
            t.close_items(f"land:{name}")
