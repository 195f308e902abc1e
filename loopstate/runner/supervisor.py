"""One granted run: start its command, stop it when it must stop, and finish."""

from __future__ import annotations

import os
import time
import traceback

from loopstate.agents import faults, launch, run_sessions
from loopstate.agents.adapter import adapter_for
from loopstate.agents.events import Permit
from loopstate.agents.usage import Usage
from loopstate.decide.budget import Allowance
from loopstate.decide.change_rules import Violation
from loopstate.guard import hook_files
from loopstate.inbox import escalations
from loopstate.model.clock import iso, span
from loopstate.model.errors import LoopstateError
from loopstate.model.failures import Cause
from loopstate.model.ledger import Lease
from loopstate.model.names import descendant_mark
from loopstate.model.policy import Loop
from loopstate.model.reasons import traits
from loopstate.model.record import Record
from loopstate.model.runs import Result
from loopstate.model.terms import Outcome, Reason
from loopstate.model.worktree import Worktree
from loopstate.read.failure_signs import how_it_ended
from loopstate.repository.files import Repository
from loopstate.runner import ending, handing, real_change
from loopstate.runner.answers import Ending
from loopstate.runner.branch_watch import BranchWatch
from loopstate.runner.ending import Exit
from loopstate.runner.evidence import Evidence
from loopstate.runner.lease_watch import LOOK_EVERY, LeaseWatch, Stop
from loopstate.runner.quiet_watch import QuietWatch
from loopstate.runner.real_change import ChangeWatch
from loopstate.store.kept_output import KeptOutput, Part, PartWriter
from loopstate.system.child import EXITED, Child, Command, NotStarted, Sink
from loopstate.system.file_locks import sign_of_life
from loopstate.system.keeper import GRACE
from loopstate.system.signals import Alarm
from loopstate.work import tidying, worktrees
from loopstate.work.run_notes import RunNotes

_TIME_TO_EXIT = 1  # seconds, after a final figure that is over the cap
_MUST_STOP = "stop"
_COUNT_EVERY = 0.1  # seconds between looks at an agent's transcripts, under a cap
_UNEXPLAINED = faults.of_error("")


class Job(Record):
    loop: Loop  # with the command, timeout and worktree that this run is to have
    lease: Lease
    out: Sink
    err: Sink
    cwd: str | None = None
    base: str | None = None  # where its worktree starts
    reads_stdin: bool = False


class Supervisor:
    def __init__(self, repo: Repository, job: Job, alarm: Alarm) -> None:
        """Prepare to supervise a job.

        The alarm may be rung with a signal's name, to stop the run.
        """
        self._repo = repo
        self._job = job
        self._alarm = alarm
        self._sessions_file = run_sessions.path_for(repo.site.state_dir, job.lease.id)
        self._usage = Usage(self._sessions_file)
        self._watch = LeaseWatch(repo, job.loop, job.lease, self._usage, self._must_stop)
        self._tree: Worktree | None = None
        self._notes: RunNotes | None = None
        self._stop: Stop | None = None
        self._started_at = time.monotonic()
        self._passed_cap_at: float | None = None
        self._last_error = self._last_output = b""
        # The command's last moment comes this long before the lease's, so that it is gone by then.
        self._margin = min(1, job.lease.ttl / 10)
        self._sign = sign_of_life(repo.site.state_dir, job.lease.id)
        self._kept = KeptOutput(repo.site.state_dir, job.lease.number)
        self._has_output = False
        self._exit_code: int | None = None  # of the loop's command, once that has run
        self._changes: ChangeWatch | None = None
        self._permit = Permit()
        self._evidence: Evidence | None = None  # of an agent that we have started

    def run(self) -> Ending:
        self._kept.forget()
        with self._kept:
            try:
                ended = self._run()
            except Exception as error:
                ended = self._give_up(error)
            if ended.message:
                self._kept.mark_failed()
        return ended.but(has_output=self._has_output)

    def _give_up(self, error: Exception) -> Ending:
        """Kill and finish a run in which loopstate itself failed.

        Our own fault fails the run, so its lease is freed and its breaker calls a person.
        """
        from loopstate.system import processes

        processes.kill_marked(descendant_mark(self._job.lease.id))
        self._kept.writer(Part.COMMAND).heading("".join(traceback.format_exception(error)))
        self._has_output = True
        exit = ending.after_our_fault(error, self._exit_code)
        result = ending.result_of(exit, self._usage, self._watch.lease, {})
        return self._finish(exit, result, keeps_tree=False)

    def _run(self) -> Ending:
        self._repo.clock.start()
        branches = BranchWatch(self._repo.site, self._checkout)
        with self._watch:
            exit = self._work()
            are_notes_safe = self._take_notes_back()
            violations = self._violations()
            self._usage.close()
            exit = self._as_the_agent_tells_it(exit)
            if self._evidence and self._changes and are_notes_safe and not violations:
                exit = self._evidence.weigh(exit, self._changes, self._tree, self._notes)
        if violations:
            real_change.tell(self._repo, self._job.lease, self._tree, violations)
        extra: dict[str, object] = {}
        if self._tree:
            exit = self._as_the_guard_tells_it(exit, violations)
            extra = {"branch": self._tree.branch, "base": self._tree.base}
        result = ending.result_of(exit, self._usage, self._watch.lease, extra)
        if self._repo.policy.is_followed(self._job.loop.id):
            result.summary = handing.summary_in(self._kept)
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
        run_sessions.remove(self._sessions_file)
        try:
            ended = ending.finish(self._repo, self._job.lease, exit, result)
            if self._evidence:
                self._evidence.tell()
            self._tidy(ended, keeps_tree)
        finally:
            self._sign.release()  # if its lease still stands, the freed sign lets others end it
        return ended

    def _tidy(self, ended: Ending, keeps_tree: bool) -> None:
        try:
            if ended.outcome != Outcome.UNREPORTED:
                self._sign.remove()
            if self._tree:
                tidying.leave(self._repo, self._tree, ended.outcome, keep=keeps_tree)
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
            self._sign.acquire()
            if loop.agent and not loop.command:
                launch.require_program(loop.agent)
            if loop.worktree:
                self._tree = worktrees.create(self._repo, self._job.lease, self._job.base)
                self._notes = RunNotes(self._repo, loop, self._tree)
                self._notes.lend()
            if self._tree and setup:
                exit = self._execute(setup, is_setup=True)
                if exit.stop:
                    return exit.but(code=None)
            self._last_error = b""  # that was the setup's
            line = self._line()
            hook_files.restore(self._repo)  # `setup` may have run another tool's installer
            self._watch_changes()
            return self._execute(line, is_setup=False)
        except (NotStarted, LoopstateError, OSError) as error:
            return Exit(None, Stop(Reason.NOT_STARTED, f"the command did not start: {error}"))

    def _line(self) -> str | list[str]:
        loop = self._job.loop
        if loop.command or not loop.agent:
            return loop.command or []
        launched = launch.launch_for(self._repo, loop, self._job.lease, self._tree)
        line = adapter_for(loop.agent).command(launched)
        self._permit = launch.settle_in(self._repo, loop, launched, self._tree)
        self._evidence = Evidence(self._repo, loop, self._job.lease, self._usage.denials)
        self._usage.agent = loop.agent
        if launched.session in line:
            self._usage.expect(loop.agent, launched.session)
        return line

    def _execute(self, line: str | list[str], is_setup: bool) -> Exit:
        if self._life <= 0:
            raise LoopstateError("its lease ran out first")
        stop = _signal_in(self._alarm.wait(0)) or self._stop  # a worktree can take minutes to make
        if stop:
            return Exit(None, stop)
        writer = self._kept.writer(Part.SETUP if is_setup else Part.COMMAND)
        command = self._command(line, is_setup, writer)
        quiet = QuietWatch(self._job.loop, self._usage, is_setup)
        command.out, command.err = map(quiet.listening_to, (command.out, command.err))
        child = Child(command, self._alarm, self._life, hold=self._sign.fd)
        try:
            stop = self._await_end(child, quiet)
        finally:
            # Without a lease, each further moment may overlap a successor's work.
            code = child.end(1 if stop and stop.reason == Reason.LEASE_LOST else GRACE)
            writer.close()
            if quiet.has_dismissed_agent:  # the code is only that of our own signal
                code = 0
            if not is_setup:
                self._exit_code = code
        self._has_output = self._has_output or bool(writer.tail)
        if not stop and code and is_setup:
            stop = Stop(Reason.SETUP, f"the setup command {how_it_ended(code, writer.tail)}")
        elif not stop and code:
            why = f"the command {how_it_ended(code, writer.tail)}"
            stop = self._out_of_lease() or Stop(Reason.EXIT_CODE, why)
        return Exit(code, stop, self._last_error, self._last_output)

    def _command(self, line: str | list[str], is_setup: bool, writer: PartWriter) -> Command:
        job, site = self._job, self._repo.site
        command = Command(line, self._on_output, self._on_error, job.lease.id, job.cwd)
        command.reads_stdin = job.reads_stdin and bool(job.loop.command)
        if is_setup:  # standard input and output are the agent's alone
            command = command.but(out=job.err, reads_stdin=False)
        command = command.but(out=writer.tee(command.out), err=writer.tee(command.err))
        command.env = {
            "LOOPSTATE_LOOP": job.lease.holder,
            "LOOPSTATE_LEASE": str(job.lease.number),
            "LOOPSTATE_MODE": job.lease.mode,
            "LOOPSTATE_TARGET": job.lease.target,
            "LOOPSTATE_ROOT": site.root,
            "LOOPSTATE_AFTER": handing.as_variable(job.lease),
            run_sessions.VARIABLE: self._sessions_file,
        }
        command.env |= self._permit.variables
        command.withheld = self._permit.withheld
        if not job.loop.command:  # a prompt may tell the agent to call us
            command.env["PATH"] = f"{os.environ.get('PATH', os.defpath)}:{site.program_folder}"
        if self._repo.clock.pretends:  # the command's own calls must see the same clock
            command.env["LOOPSTATE_NOW"] = iso(job.lease.started + 0.999)
        if self._tree:
            command.cwd = site.folder_in(self._tree.path)
            command.env["TMPDIR"] = self._tree.scratch
            command.env["LOOPSTATE_WORKTREE"] = self._tree.path
            command.env["LOOPSTATE_BASE"] = self._tree.base
        if command.cwd:
            command.env["PWD"] = command.cwd  # OpenCode goes by this, not by where it is
        return command

    def _await_end(self, child: Child, quiet: QuietWatch) -> Stop | None:
        """Wait until the command is done, or must be stopped, and in that case say why."""
        while True:
            is_counted = self._usage.agent and self._watch.allowance != Allowance()
            pause = _COUNT_EVERY if is_counted else LOOK_EVERY
            rung = self._alarm.wait(min(pause, self._job.lease.ttl / 8))
            if rung == EXITED or (not rung and quiet.dismisses_agent()):
                return None
            self._usage.read_transcripts()
            stop = (
                _signal_in(rung)
                or self._stop
                or self._over_cap()
                or self._out_of_time()
                or quiet.hang()
                or self._out_of_lease()
                or self._watch.pause_known_here()
            )
            if stop:
                return stop
            child.allow(self._life)

    @property
    def _life(self) -> float:
        return self._watch.seconds_left - self._margin

    def _must_stop(self, stop: Stop) -> None:
        self._stop = self._stop or stop
        self._alarm.ring(_MUST_STOP)

    def _out_of_time(self) -> Stop | None:
        timeout = self._job.loop.timeout
        if timeout and time.monotonic() - self._started_at >= timeout:
            return Stop(Reason.TIMEOUT, f"it ran for over {span(timeout)}")
        return None

    def _out_of_lease(self) -> Stop | None:
        if self._life > 0:
            return None
        return Stop(Reason.LEASE_LOST, self._watch.trouble or "its lease ran out")

    def _over_cap(self) -> Stop | None:
        why = self._watch.allowance.why_passed(self._usage.counted, lambda: self._usage.cost)
        if not why:
            return None
        # A final figure comes as the agent exits. Only a command that then goes on is stopped.
        self._passed_cap_at = self._passed_cap_at or time.monotonic()
        if self._usage.is_settled and time.monotonic() <= self._passed_cap_at + _TIME_TO_EXIT:
            return None
        return Stop(Reason.BUDGET, why)

    def _on_output(self, data: bytes) -> None:
        self._job.out(data)
        self._last_output = (self._last_output + data)[-2000:]
        self._usage.feed(data)
        stop = self._over_cap()
        if stop:
            self._must_stop(stop)

    def _on_error(self, data: bytes) -> None:
        self._job.err(data)
        self._last_error = (self._last_error + data)[-2000:]


def _signal_in(rung: str | None) -> Stop | None:
    if not rung or rung == _MUST_STOP:
        return None
    return Stop(Reason.SIGNAL, f"loopstate received {rung}")
