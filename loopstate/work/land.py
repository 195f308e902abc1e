"""The one serial door into a branch: guard, merge, verify, and move it only if it has not moved."""

from __future__ import annotations

import shlex
from functools import partial

from loopstate.gate.caller import Caller
from loopstate.guard.history import is_checked_out
from loopstate.model.errors import Deferred, LoopstateError, Refused
from loopstate.model.operation import FailedLanding
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.model.worktree import Worktree
from loopstate.read.main_branch import main_tip
from loopstate.read.site import own_git_dir
from loopstate.repository import clone, commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.kept_output import KeptOutput, Part
from loopstate.system import merged, refs
from loopstate.system.child import passing_to
from loopstate.system.file_locks import Flock
from loopstate.system.git import commit_of, git_text, is_ancestor
from loopstate.system.signals import Alarm
from loopstate.work import (
    branches,
    failed_landings,
    landing_rules,
    main_tips,
    project_hooks,
    pushing,
    run_notes,
    submodules,
    unsaved,
    worktrees,
)
from loopstate.work.pushing import PushFailure
from loopstate.work.trial_merge import Oversight, Stopped, TrialMerge

_WAIT_FOR_TURN = 3600


class Landed(Record):
    landed: bool  # False if the work was in the branch already
    branch: str
    into: str
    commit: str | None


class _Job(Record):
    branch: str
    source: str  # its tip
    into: str
    push: bool
    lease: int  # under which the output is kept
    oversight: Oversight


class _RemoteIsAway(Stopped):
    """The error for a remote that is out of reach. It is not a refusal."""


class NotLanded(Refused):
    """The refusal of work that a person must put right."""

    def __init__(self, message: str, stop: Stopped) -> None:
        super().__init__(message)
        self.stop = stop


def is_only_a_branch(repo: Repository, name: str) -> bool:
    """Say whether a word that stands in a loop's place names a branch, and no loop."""
    if name in repo.policy.loops or not repo.site.top:
        return False
    is_loops_alias = "/" not in name and repo.policy.resolve(name) in repo.policy.loops
    return not is_loops_alias and bool(commit_of(repo.site.here, f"refs/heads/{name}"))


def land(
    repo: Repository,
    caller: Caller,
    branch: str | None,
    into: str | None,
    push: bool,
    oversight: Oversight | None = None,
) -> Landed:
    """Merge a branch into its target, if the guard and the verify commands allow it.

    With `push`, the branch to move is the remote's.
    """
    site = repo.site
    worktrees.home(site)  # refuses a folder outside git
    if branch in (None, "", "HEAD"):
        branch = _branch_here(site)
    branch = (branch or "HEAD").removeprefix("refs/heads/")
    main = main_tip(site, repo.policy)
    into = into or (main.name if main else "main")
    if branch == into and not push:
        raise LoopstateError(
            f"this is {into} itself. Run `land` in the run's worktree, or give --branch."
        )
    repo.require_no_try("land its work")
    views.look(repo, caller.require_standing)
    tree = worktrees.of_branch(site, branch)
    if tree:
        worktrees.rejoin(site, tree)
    if not caller.loop:
        landing_rules.require_person(repo, branch)
        _warn_of_edits(repo, branch, tree)
    if tree and caller.loop:  # the run is still under way, and its notes travel on their own
        run_notes.leave_out(repo, tree)
    source, name = _commit_and_name(repo.site, branch)
    lease = _lease_for_output(repo, caller, branch)
    job = _Job(name, source, into, push, lease, oversight or Oversight(passing_to(2), Alarm()))
    with KeptOutput(site.state_dir, job.lease) as kept:
        new_tip = _Landing(repo, caller, job, kept).run()
    return Landed(new_tip is not None, branch, into, new_tip)


def _branch_here(site: Site) -> str | None:
    """Name the caller's branch, which a proposal's worktree has let go of."""
    for tree in worktrees.on_record(site):
        if tree.path == site.top:
            worktrees.rejoin(site, tree)
            if commit_of(tree.path, "HEAD") == tree.parked_at:
                return tree.branch
    return refs.checked_out_branch(own_git_dir(site.top or ""))


def _commit_and_name(site: Site, branch: str) -> tuple[str, str]:
    """Find the commit and the name of the work to land.

    Work that is on no branch goes by its commit's id.
    """
    for prefix in ("refs/heads/", "refs/remotes/"):  # a tag of the same name must not come first
        source = commit_of(site.here, prefix + branch)
        if source:
            return source, branch
    source = commit_of(site.here, branch)
    if not source:
        raise LoopstateError(f"there is no branch {branch!r} to land")
    return source, source[:12]


def _lease_for_output(repo: Repository, caller: Caller, branch: str) -> int:
    """Choose the lease under which a landing's output is kept.

    A person's landing adds to the output of the run that made the branch, or else to 0.
    """
    if caller.loop:
        run = views.current(repo).ledger.run_of(caller.loop, caller.lease)
        return run.number if run else 0
    tree = worktrees.of_branch(repo.site, branch)
    return (tree and tree.lease) or 0


def _warn_of_edits(repo: Repository, branch: str, tree: Worktree | None) -> None:
    """Warn of uncommitted changes in the branch's worktree.

    A repair that was never committed would fail again, for no reason that its author can see.
    """
    worktree = branches.worktree_of(repo.site, branch)
    if not worktree and tree and is_checked_out(tree.path):
        worktree = tree.path
    if worktree and worktree != repo.site.root_top and unsaved.is_edited(worktree):
        repo.warn(f"{worktree} has uncommitted changes, and only commits are landed")


class _Landing:
    def __init__(self, repo: Repository, caller: Caller, job: _Job, kept: KeptOutput) -> None:
        self._repo = repo
        self._site = repo.site
        self._caller = caller
        self._branch = job.branch
        self._source = job.source
        self._into = job.into
        self._push = job.push
        self._lease = job.lease
        self._kept = kept
        self._writer = kept.writer(Part.VERIFY)
        self._oversight = job.oversight
        self._output = self._writer.tee(job.oversight.err)

    def run(self) -> str | None:
        turn = Flock(self._site.state_dir, "land.lock")
        if not turn.acquire(_WAIT_FOR_TURN):
            raise Deferred("another `land` is still at work; try again later")
        try:
            self._writer.heading(f"[landing {self._branch} on {self._into}]")
            new_tip = self._land()
        except Stopped as stop:
            self._kept.mark_failed()
            raise self._report(stop) from None
        finally:
            turn.release()
        commit.update(self._repo.fresh(), partial(failed_landings.close, branch=self._branch))
        return new_tip

    def _land(self) -> str | None:
        tip = self._tip()
        if is_ancestor(self._site.root, self._source, tip):
            return None
        self._guard(tip, self._source)
        tree = worktrees.of_branch(self._site, self._branch)
        holder = tree.path if tree else branches.worktree_of(self._site, self._branch)
        for worktree in {holder, self._site.top}:
            if worktree and is_checked_out(worktree):
                submodules.keep_commits(self._site, worktree)
        with TrialMerge(self._repo, self._loop(), tip, self._writer, self._oversight) as trial:
            result = self._merge(trial, tip)
            if not result:
                return None
            trial.verify()
            if self._push:
                self._prepare_push(trial, tip, result)
        # Under the ledger's lock, no other loop can take over between this look and the move.
        with commit.write_lock(self._repo):
            self._guard(tip, result)
            if self._push:
                self._move_remote(tip, result)
            else:
                self._move_here(tip, result)
        if not self._push:
            self._after_merge()
        return result

    def _loop(self) -> Loop:
        """Find the loop whose settings count."""
        name = self._caller.loop or landing_rules.owner_of(self._repo, self._branch) or ""
        return self._repo.policy.loops.get(name) or Loop(name, name)

    def _tip(self) -> str:
        if self._push:
            try:
                tip = main_tips.fetch(self._repo, self._into)
            except LoopstateError as error:
                self._output(f"{error}\n".encode())
                reason = f"{self._into} could not be fetched from the remote"
                raise _RemoteIsAway(reason, "Check the connection", has_output=True) from None
        else:
            tip = commit_of(self._site.root, f"refs/heads/{self._into}")
        if not tip:
            raise LoopstateError(
                f"there is no branch {self._into!r} to land on. Name it with --into."
            )
        return tip

    def _guard(self, tip: str, work: str) -> None:
        repo = self._repo.fresh()
        change = landing_rules.brought_by(repo, self._into, tip, work)
        change.moves_remote_main = self._push and self._into.casefold() in repo.policy.main_names
        landing_rules.require_allowed(repo, self._caller, self._branch, change)

    def _merge(self, trial: TrialMerge, tip: str) -> str | None:
        """Merge the work on trial, and return the resulting commit.

        Return None if a squash or a rebase has brought the work there already.
        """
        top = self._site.root_top
        try:
            result = trial.merge(self._branch, self._source, self._into)
        except Stopped:
            if merged.is_in(top, self._source, tip):
                return None
            raise
        trees = git_text(top, "rev-parse", f"{tip}^{{tree}}", f"{result}^{{tree}}").split()
        if trees[0] == trees[1] and merged.is_in(top, self._source, tip):
            return None
        return result

    def _prepare_push(self, trial: TrialMerge, tip: str, result: str) -> None:
        repo = self._repo.fresh()
        change = landing_rules.published_by(repo, self._into, tip, result)
        landing_rules.require_allowed(repo, self._caller, self._branch, change)
        path = pushing.publish_pins(trial.folder, tip, result, self._branch)
        if path:
            reason = f"the commit that it pins for the submodule {path} is not on that one's remote"
            raise Stopped(reason, "Push that commit from the submodule")
        failure = pushing.prepare(self._repo, trial.folder, result, self._into, trial.timeout)
        if failure:
            raise self._failed_push(failure, tip, self._tip())

    def _move_remote(self, tip: str, result: str) -> None:
        failure = pushing.send(self._repo, result, self._into)
        if not failure:
            return
        tip_now = self._tip()
        if not is_ancestor(self._site.root, result, tip_now):  # perhaps only the reply was lost
            raise self._failed_push(failure, tip, tip_now)

    def _failed_push(self, failure: PushFailure, tip: str, tip_now: str) -> LoopstateError:
        if tip_now != tip:
            return self._has_moved()
        self._output(failure.result.stdout + failure.result.stderr)
        return Stopped(failure.reason, "Put that right", has_output=True)

    def _move_here(self, tip: str, result: str) -> None:
        if self._tip() != tip:
            raise self._has_moved()
        obstacle = branches.advance(self._repo.fresh(), self._into, tip, result)
        if obstacle and self._tip() != tip:
            raise self._has_moved()
        if obstacle:
            if obstacle.detail:
                self._output(f"{obstacle.detail}\n".encode())
            raise Stopped(obstacle.reason, obstacle.remedy, has_output=bool(obstacle.detail))

    def _after_merge(self) -> None:
        """Run the post-merge hook in the checkout that has moved, outside the ledger's lock."""
        worktree = branches.worktree_of(self._site, self._into)
        if worktree:
            result = project_hooks.run(self._site, worktree, "post-merge", "0")
            self._output(result.stdout + result.stderr)

    def _has_moved(self) -> Deferred:
        return Deferred(
            f"{self._into} moved during the verify command. Nothing changed; land again."
        )

    def _report(self, stop: Stopped) -> LoopstateError:
        lines = [f"{self._branch} did not land: {stop.reason}", "Nothing changed."]
        if self._caller.loop:
            lines[-1] += f" The work stays on {self._branch}, and the Human Inbox says so."
        else:
            lines[-1] += f" {stop.remedy}, and land again."
        message = "\n".join([*lines, self._where_output_is(stop)]).strip()
        commit.update(self._repo.fresh(), partial(self._note_failure, stop))
        return (
            LoopstateError(message) if isinstance(stop, _RemoteIsAway) else NotLanded(message, stop)
        )

    def _where_output_is(self, stop: Stopped) -> str:
        if stop.has_output:
            return f"`loopstate log --show {self._lease}` has the output."
        return ""

    def _note_failure(self, stop: Stopped, transaction: Transaction) -> None:
        earlier = failed_landings.find(transaction, self._branch)
        loop = self._caller.loop or (earlier and earlier.loop)
        if not loop:  # a person who has just seen it needs no item
            return
        local = main_tips.known(self._repo, self._into).local
        failure = FailedLanding(
            loop=loop,
            branch=self._branch,
            into=self._into,
            reason=stop.reason,
            at=transaction.now,
            commit=self._source,
            clone=clone.own_id(self._site),
            awaits_push=self._push and merged.is_in(self._site.root_top, self._source, local),
        )
        step = f"{stop.remedy}, then run `{self._command()}`."
        if self._branch != self._into:
            step += " Or delete the branch."
        failed_landings.note(transaction, failure, f"{self._where_output_is(stop)} {step}".strip())

    def _command(self) -> str:
        words = ["loopstate", "land", "--branch", self._branch]
        if self._into not in self._repo.policy.main_names:
            words += ["--into", self._into]
        if self._push:
            words.append("--push")
        return shlex.join(words)
