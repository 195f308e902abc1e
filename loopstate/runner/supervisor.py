"""One granted run: ready its checkout, run its command, judge what it left, and finish."""

from __future__ import annotations

import os
import traceback

from loopstate.agents import earlier_work, faults, launch, run_sessions
from loopstate.agents.adapter import adapter_for
from loopstate.decide.change_rules import Violation
from loopstate.guard import hook_files
from loopstate.inbox import escalations
from loopstate.model.errors import LoopstateError
from loopstate.model.failures import Cause
from loopstate.model.names import descendant_mark
from loopstate.model.reasons import traits
from loopstate.model.runs import Result
from loopstate.model.terms import Outcome, Reason
from loopstate.model.worktree import Worktree
from loopstate.repository import clone
from loopstate.repository.files import Repository
from loopstate.runner import ending, handing, real_change
from loopstate.runner.answers import Ending
from loopstate.runner.branch_watch import BranchWatch
from loopstate.runner.ending import Exit
from loopstate.runner.evidence import Evidence
from loopstate.runner.execution import Job, RunCommands
from loopstate.runner.lease_watch import Stop
from loopstate.runner.proposing import Proposer
from loopstate.runner.real_change import ChangeWatch
from loopstate.store.kept_output import Part
from loopstate.system.child import NotStarted
from loopstate.system.git import commit_of
from loopstate.system.signals import Alarm
from loopstate.work import publishing, tidying, worktrees
from loopstate.work.run_notes import RunNotes

INSTALL_VARIABLE = "LOOPSTATE_INSTALL"  # a shell line that an idle CI job is spared
_UNEXPLAINED = faults.of_error("")


class Supervisor:
    def __init__(self, repo: Repository, job: Job, alarm: Alarm) -> None:
        self._repo = repo
        self._job = job
        self._commands = RunCommands(repo, job, alarm)
        self._usage = self._commands.usage
        self._tree: Worktree | None = None
        self._notes: RunNotes | None = None
        self._changes: ChangeWatch | None = None
        self._evidence: Evidence | None = None  # of an agent that we have started
        self._passed_the_guard = False
        self._proposer = Proposer(repo, job, self._commands)

    def run(self) -> Ending:
        self._commands.kept.forget()
        with self._commands.kept:
            try:
                ended = self._run()
            except Exception as error:
                ended = self._give_up(error)
            if ended.message:
                self._commands.kept.mark_failed()
        return ended.but(has_output=self._commands.has_output)

    def _give_up(self, error: Exception) -> Ending:
        """Kill and finish a run in which loopstate itself failed.

        Our own fault fails the run, so its lease is freed and its breaker calls a person.
        """
        from loopstate.system import processes

        processes.kill_marked(descendant_mark(self._job.lease.id))
        self._commands.kept.writer(Part.COMMAND).heading("".join(traceback.format_exception(error)))
        self._commands.has_output = True
        exit = ending.after_our_fault(error, self._commands.exit_code)
        result = ending.result_of(exit, self._usage, self._commands.watch.lease, {})
        return self._finish(exit, result, keeps_tree=False)

    def _run(self) -> Ending:
        self._repo.clock.start()
        branches = BranchWatch(self._repo.site, self._checkout)
        with self._commands.watch:
            exit = self._work()
            are_notes_safe = self._take_notes_back()
            violations = self._violations()
            self._passed_the_guard = not violations
            self._usage.close()
            exit = self._as_the_agent_tells_it(exit)
            if self._evidence and self._changes and are_notes_safe and not violations:
                exit = self._evidence.weigh(exit, self._changes, self._tree, self._notes)
            if self._tree and not violations:
                exit = self._proposer.weigh(exit, self._tree)
        if violations:
            real_change.tell(self._repo, self._job.lease, self._tree, violations)
        extra: dict[str, object] = {}
        if self._tree:
            exit = self._as_the_guard_tells_it(exit, violations)
            extra = {"branch": self._tree.branch, "base": self._tree.base}
        result = ending.result_of(exit, self._usage, self._commands.watch.lease, extra)
        result.proposal = self._proposer.proposal
        if result.proposal or self._repo.policy.is_followed(self._job.loop.id):
            result.summary = handing.summary_in(self._commands.kept)
        result = branches.added_to(result, self._checkout)
        if self._evidence:
            result = self._evidence.added_to(result)
        return self._finish(exit, result, keeps_tree=bool(violations) or not are_notes_safe)

    def _take_notes_back(self) -> bool:
        """Carry a worktree's notes away. If that fails, the worktree must stay with them."""
        if not self._tree or not self._notes or not os.path.isdir(self._tree.path):
            return True
        escalations.collect(self._repo, self._tree.path, self._job.loop.id)
        try:
            self._notes.take_back()
        except (LoopstateError, OSError) as error:
            self._repo.warn(f"the notes of {self._job.loop.id} stay in {self._tree.path}: {error}")
            return False
        return True

    def _finish(self, exit: Exit, result: Result, keeps_tree: bool) -> Ending:
        run_sessions.remove(self._commands.sessions_file)
        try:
            ended = ending.finish(self._repo, self._job.lease, exit, result)
            if self._evidence:
                self._evidence.tell()
            ended = self._published(ended, result)
            self._tidy(ended, result, keeps_tree)
            if self._passed_the_guard and result.reason != Reason.GUARD:
                ended.branch = self._branch_with_work()
        finally:
            self._commands.sign.release()  # so that others can end its lease, if that still stands
        return ended

    def _branch_with_work(self) -> str:
        tree = self._tree
        if not tree or commit_of(self._repo.site.root, tree.branch) in ("", tree.base):
            return ""
        return tree.branch

    def _published(self, ended: Ending, result: Result) -> Ending:
        """Push the run's proposal if it is to be pushed, and say where it is."""
        proposal = result.proposal
        if not proposal or not proposal.is_open or ended.outcome == Outcome.FAILED:
            return ended
        if proposal.to_push:
            published = publishing.catch_up(self._repo, proposal.loop)
            proposal = next((each for each in published if each.id == proposal.id), proposal)
        if proposal.to_push and not ended.message:
            ended = ended.but(message=f"{proposal.branch} could not be pushed")
        return ended.but(proposal=proposal)

    def _tidy(self, ended: Ending, result: Result, keeps_tree: bool) -> None:
        try:
            if ended.outcome != Outcome.UNREPORTED:
                self._commands.sign.remove()
            if self._tree:
                drop = result.reason == Reason.DUPLICATE
                tidying.leave(self._repo, self._tree, ended.outcome, keep=keeps_tree, drop=drop)
        except (LoopstateError, OSError) as error:
            self._repo.warn(f"what lease {ended.lease} has left is not tidied: {error}")

    @property
    def _checkout(self) -> str | None:
        if self._tree:
            return self._tree.path
        return self._repo.site.root_top if self._job.cwd else self._repo.site.top

    def _as_the_agent_tells_it(self, exit: Exit) -> Exit:
        """Correct an exit by the agent's own word on how it ended.

        That outranks an exit code, which a wrapper may have lost.
        """
        end = self._usage.end
        if not end or (exit.stop and exit.stop.reason != Reason.EXIT_CODE):
            return exit
        if end.fault and (exit.code == 0 or end.fault != _UNEXPLAINED):
            return exit.but(stop=Stop(Reason.AGENT_ERROR, end.fault.why))
        if end.interrupted:
            return exit.but(stop=Stop(Reason.SIGNAL, "the agent was stopped in mid-turn"))
        return exit

    def _as_the_guard_tells_it(self, exit: Exit, violations: list[Violation]) -> Exit:
        """Make an exit a failure if the guard refuses the run's change.

        A run that was cancelled, or that its provider failed, is still logged as that.
        """
        fault = self._usage.end.fault if self._usage.end else None
        if not violations or (fault and fault.failure.cause != Cause.OWN):
            return exit
        if exit.stop and not traits(exit.stop.reason).is_own_failure:
            return exit
        why = f"the guard refuses its change: {real_change.summary(violations)}"
        return exit.but(stop=Stop(Reason.GUARD, why))

    def _watch_changes(self) -> None:
        top = self._checkout if self._repo.site.git_dir else self._repo.site.root
        try:
            self._changes = ChangeWatch(
                self._repo, self._job.loop, top or self._repo.site.root, is_own=bool(self._tree)
            )
        except (LoopstateError, OSError) as error:
            self._warn_unjudged(error)

    def _violations(self) -> list[Violation]:
        is_there = os.path.isdir(self._checkout or self._repo.site.root)
        try:
            return self._changes.violations() if self._changes and is_there else []
        except (LoopstateError, OSError) as error:
            self._warn_unjudged(error)
            return []

    def _warn_unjudged(self, error: Exception) -> None:
        self._repo.warn(f"what {self._job.loop.id} changes cannot be judged: {error}")

    def _work(self) -> Exit:
        loop = self._job.loop
        setup = self._repo.policy.setup_for(loop)
        try:
            self._commands.sign.acquire()
            if os.environ.get(INSTALL_VARIABLE):
                exit = self._commands.execute(os.environ[INSTALL_VARIABLE], is_setup=True)
                if exit.stop:
                    return exit.but(code=None)
            if loop.agent and not loop.command:
                launch.require_program(loop.agent)
            if loop.worktree:
                clone.fetch_history(self._repo)
                self._tree = worktrees.create(self._repo, self._job.lease, self._job.base)
                self._commands.tree = self._tree
                self._commands.earlier_work = earlier_work.of_loop(self._repo, loop.id)
                self._notes = RunNotes(self._repo, loop, self._tree)
                self._notes.lend()
            if self._tree and setup:
                exit = self._commands.execute(setup, is_setup=True)
                if exit.stop:
                    return exit.but(code=None)
            line = self._line()
            hook_files.restore(self._repo)  # `setup` may have run another tool's installer
            self._watch_changes()
            return self._commands.execute(line, is_setup=False)
        except (NotStarted, LoopstateError, OSError) as error:
            return Exit(None, Stop(Reason.NOT_STARTED, f"the command did not start: {error}"))

    def _line(self) -> str | list[str]:
        loop = self._job.loop
        if loop.command or not loop.agent:
            return loop.command or []
        launched = launch.launch_for(self._repo, loop, self._job.lease, self._tree)
        launched.prompt += earlier_work.briefing(self._commands.earlier_work)
        line = adapter_for(loop.agent).command(launched)
        self._commands.permit = launch.settle_in(self._repo, loop, launched, self._tree)
        self._evidence = Evidence(
            self._repo, loop, self._job.lease, self._usage.denials, self._commands.kept
        )
        self._usage.agent = loop.agent
        if launched.session in line:
            self._usage.expect(loop.agent, launched.session)
        return line
