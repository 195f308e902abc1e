"""A worktree of its own, in which commits are merged and tested before any branch moves."""

from __future__ import annotations

import os
import shlex

from loopstate.model.clock import span
from loopstate.model.errors import Refused
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.read.failure_signs import how_it_ended
from loopstate.read.site import own_git_dir
from loopstate.repository.files import Repository
from loopstate.store.kept_output import PartWriter
from loopstate.store.log_lines import new_id
from loopstate.system.child import EXITED, Child, Command, NotStarted, Sink
from loopstate.system.git import NO_HOOKS, commit_of, git, git_text, identity
from loopstate.system.keeper import GRACE
from loopstate.system.signals import Alarm
from loopstate.system.trees import fields
from loopstate.work import project_hooks, submodules, worktrees

_NO_LIMIT = 1e9
_SHOWN = 10  # conflicting files
_NO_RERERE = ("-c", "rerere.enabled=false")  # it would hide which files conflict


class Stopped(Refused):
    """What a person must put right. Both texts reach the inbox, so they hold no output."""

    def __init__(
        self, reason: str, remedy: str, has_output: bool = False, is_conflict: bool = False
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.remedy = remedy  # in the imperative
        self.has_output = has_output
        self.is_conflict = is_conflict


class Interrupted(Exception):
    """The end of a trial whose alarm was rung."""

    def __init__(self, ring: str) -> None:
        super().__init__(ring)
        self.ring = ring


class Oversight(Record):
    """The terms on which a trial runs the project's commands."""

    err: Sink  # takes all that they print
    alarm: Alarm  # whoever rings it interrupts them
    withheld: list[str] = []  # of our variables
    mark: str = ""  # the id of the run to which their processes belong


class TrialMerge:
    def __init__(
        self,
        repo: Repository,
        loop: Loop,
        tip: str,
        writer: PartWriter,
        oversight: Oversight,
        name: str = "landing",
    ) -> None:
        """Prepare a worktree at a commit, which is there while this is open as a context.

        `loop` gives the setup command and the time limit.
        """
        self._repo = repo
        self._site = repo.site
        self._setup = loop.setup or repo.policy.setup
        self._oversight = oversight
        self._name = name
        self._tip = tip
        self._writer = writer
        self._output = writer.tee(oversight.err)
        self.timeout = loop.timeout or _NO_LIMIT
        self.folder = str(worktrees.home(repo.site) / name)

    def __enter__(self) -> TrialMerge:
        self.__exit__()  # a killed call's
        withheld = self._oversight.withheld
        try:
            worktrees.add(self._repo, self._name, "--detach", commit=self._tip, withheld=withheld)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        worktrees.discard(self._site, self.folder)

    def merge(self, branch: str, source: str, into: str) -> str:
        """Merge the work, and return the target's new commit, checked out and set up."""
        # git's own sequence would call post-merge, which may deploy, before `verify` has passed.
        self._merge_files(branch, source, into)
        self._check_out_submodules()
        self.set_up()  # before the hooks, which may need what it installs
        git_dir = own_git_dir(self.folder)
        if os.path.exists(f"{git_dir}/SQUASH_MSG"):
            self._commit("pre-commit", f"{git_dir}/SQUASH_MSG", "squash")
        elif os.path.exists(f"{git_dir}/MERGE_HEAD"):
            self._commit("pre-merge-commit", f"{git_dir}/MERGE_MSG", "merge")
        return commit_of(self.folder, "HEAD")

    def set_up(self) -> None:
        if self._setup:
            variables = {"LOOPSTATE_ROOT": self._site.root, "LOOPSTATE_WORKTREE": self.folder}
            self._execute("setup", self._setup, variables)

    def verify(self) -> None:
        line = self._repo.policy.verify
        if line:
            self._execute("verify", line, {})
        else:
            self._repo.warn("LOOP.md sets no `verify` command, so the merged result was not tested")

    def _merge_files(self, branch: str, source: str, into: str) -> None:
        options = (*NO_HOOKS, *_NO_RERERE, *identity(self.folder))
        message = f"Merge branch '{branch}' into {into}"  # as commit-msg hooks expect it
        merge = ("merge", "-q", *self._users_options(into), "--no-commit", "-m", message, source)
        result = git(self.folder, *options, *merge, check=False)
        if result.returncode == 0:
            return
        rows = fields(git(self.folder, "ls-files", "-z", "--unmerged").stdout)
        paths = list(dict.fromkeys(row.partition("\t")[2] for row in rows))
        if paths:
            reason = f"it conflicts with {into} in {', '.join(paths[:_SHOWN])}"
            remedy = f"Merge {into} into the branch, and resolve the conflict"
            raise Stopped(reason, remedy, is_conflict=True)
        self._output(result.stdout + result.stderr)
        if b"Not possible to fast-forward" in result.stderr:
            reason = f"git's settings allow only a fast-forward, and {into} has moved on"
            raise Stopped(reason, f"Rebase the branch on {into}")
        raise Stopped("git refused to merge it", "Put right what git names", has_output=True)

    def _commit(self, first_hook: str, message_file: str, kind: str) -> None:
        self._run_hook(first_hook)
        self._run_hook("prepare-commit-msg", message_file, kind)
        self._run_hook("commit-msg", message_file)
        command = ("commit", "-q", "--allow-empty", "--cleanup=whitespace", "--file", message_file)
        options = (*NO_HOOKS, *identity(self.folder))
        timeout = project_hooks.SIGNING_TIMEOUT
        result = git(self.folder, *options, *command, check=False, timeout=timeout)
        if result.returncode == 0:
            return
        self._output(result.stdout + result.stderr)
        if project_hooks.signs_commits(self.folder):
            raise Stopped("git could not sign the merge", "Unlock the signing key", has_output=True)
        raise Stopped("git could not commit the merge", "Put right what git names", has_output=True)

    def _run_hook(self, name: str, *args: str) -> None:
        result = project_hooks.run(
            self._site,
            self.folder,
            name,
            *args,
            timeout=self.timeout,
            withheld=self._oversight.withheld,
        )
        self._output(result.stdout + result.stderr)
        if result.returncode:
            raise Stopped(f"the project's {name} hook failed", "Repair the branch", has_output=True)

    def _users_options(self, into: str) -> list[str]:
        """Read the user's merge options for the target, which git would not on a detached HEAD."""
        key = f"branch.{into}.mergeOptions"
        try:
            return shlex.split(git_text(self.folder, "config", key, check=False))
        except ValueError:
            raise Stopped(f"git's setting {key} has an unclosed quote", "Correct it") from None

    def _check_out_submodules(self) -> None:
        """Check out the merge's submodules.

        Only a pin that this landing moves can stop it: the others were no better before.
        """
        failures = submodules.check_out(self._site, self.folder)
        if not failures:
            return
        merged_tree = git_text(self.folder, "write-tree")
        for pin in submodules.moved_pins(self.folder, self._tip, merged_tree):
            for path, why in failures.items():
                if f"{path}/".startswith(f"{pin.path}/"):
                    self._output(f"{why}\n".encode())
                    reason = f"the commit that it pins for the submodule {path} cannot be fetched"
                    raise Stopped(reason, "Push that commit, or pin another", has_output=True)

    def _execute(self, name: str, line: str | list[str], variables: dict[str, str]) -> None:
        folder = self._site.folder_in(self.folder)
        env = project_hooks.environment() | {"PWD": folder} | variables
        self._writer.heading(f"[{name}]")
        errors = self._writer.tee(self._oversight.err)
        command = Command(line, self._output, errors, self._oversight.mark or new_id(), folder, env)
        command.withheld = self._oversight.withheld
        alarm = self._oversight.alarm
        while ring := alarm.wait(0):  # an earlier command's exit may not have been heard
            if ring != EXITED:
                raise Interrupted(ring)
        try:
            child = Child(command, alarm, life=self.timeout + GRACE)
        except NotStarted as error:
            reason = f"the {name} command did not start ({error})"
            raise Stopped(reason, f"Correct `{name}` in LOOP.md") from None
        try:
            ring = alarm.wait(self.timeout)
        finally:
            code = child.end()
        if ring and ring != EXITED:
            raise Interrupted(ring)
        if not ring:
            reason = f"the {name} command ran for over {span(self.timeout)}"
            raise Stopped(reason, "Repair the branch", has_output=True)
        if code:
            reason = f"the {name} command {how_it_ended(code, self._writer.tail)}"
            raise Stopped(reason, "Repair the branch", has_output=True)
