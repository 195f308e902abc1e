"""Start a run's commands, watch them, and stop them when they must stop."""

from __future__ import annotations

import os
import time

from loopstate.agents import run_sessions
from loopstate.agents.earlier_work import EarlierWork
from loopstate.agents.events import Permit
from loopstate.agents.usage import Usage
from loopstate.decide.budget import Allowance
from loopstate.model.clock import iso, span
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.terms import Reason
from loopstate.model.worktree import Worktree
from loopstate.read.failure_signs import how_it_ended
from loopstate.repository.files import Repository
from loopstate.runner import handing
from loopstate.runner.ending import Exit
from loopstate.runner.lease_watch import LOOK_EVERY, LeaseWatch, Stop
from loopstate.runner.quiet_watch import QuietWatch
from loopstate.store.kept_output import KeptOutput, Part, PartWriter
from loopstate.system.child import EXITED, Child, Command, Sink
from loopstate.system.file_locks import sign_of_life
from loopstate.system.keeper import GRACE
from loopstate.system.signals import Alarm

_TIME_TO_EXIT = 1  # seconds, after a final figure that is over the cap
_MUST_STOP = "stop"
_COUNT_EVERY = 0.1  # seconds between looks at an agent's transcripts, under a cap


class Job(Record):
    loop: Loop  # with the command, timeout and worktree that this run is to have
    lease: Lease
    out: Sink
    err: Sink
    cwd: str | None = None
    base: str | None = None  # where its worktree starts
    reads_stdin: bool = False


class RunCommands:
    """The commands of one run. Its alarm may be rung with a signal's name, to stop them."""

    def __init__(self, repo: Repository, job: Job, alarm: Alarm) -> None:
        self._repo = repo
        self._job = job
        self.alarm = alarm
        self.sessions_file = run_sessions.path_for(repo.site.state_dir, job.lease.id)
        self.usage = Usage(self.sessions_file)
        self.watch = LeaseWatch(repo, job.loop, job.lease, self.usage, self._must_stop)
        self.sign = sign_of_life(repo.site.state_dir, job.lease.id)
        self.kept = KeptOutput(repo.site.state_dir, job.lease.number)
        self.tree: Worktree | None = None  # in which they run
        self.earlier_work = EarlierWork()
        self.permit = Permit()
        self.has_output = False
        self.exit_code: int | None = None  # of the loop's command, once that has run
        self._stop: Stop | None = None
        self._started_at = time.monotonic()
        self._passed_cap_at: float | None = None
        self._last_error = self._last_output = b""
        # The command's last moment comes this long before the lease's, so that it is gone by then.
        self._margin = min(1, job.lease.ttl / 10)

    def execute(self, line: str | list[str], is_setup: bool) -> Exit:
        """Run the setup or the loop's own command to its end."""
        self._last_error = b""
        if self._life <= 0:
            raise LoopstateError("its lease ran out first")
        stop = _signal_in(self.alarm.wait(0)) or self._stop  # a worktree can take minutes to make
        if stop:
            return Exit(None, stop)
        writer = self.kept.writer(Part.SETUP if is_setup else Part.COMMAND)
        command = self._command(line, is_setup, writer)
        quiet = QuietWatch(self._job.loop, self.usage, is_setup)
        command.out, command.err = map(quiet.listening_to, (command.out, command.err))
        child = Child(command, self.alarm, self._life, hold=self.sign.fd)
        try:
            stop = self._await_end(child, quiet)
        finally:
            # Without a lease, each further moment may overlap a successor's work.
            code = child.end(1 if stop and stop.reason == Reason.LEASE_LOST else GRACE)
            writer.close()
            if quiet.has_dismissed_agent:  # the code is only that of our own signal
                code = 0
            if not is_setup:
                self.exit_code = code
        self.has_output = self.has_output or bool(writer.tail)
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
            run_sessions.VARIABLE: self.sessions_file,
        }
        command.env |= self.permit.variables
        command.withheld = self.permit.withheld
        if not job.loop.command:  # a prompt may tell the agent to call us
            command.env["PATH"] = f"{os.environ.get('PATH', os.defpath)}:{site.program_folder}"
        if self._repo.clock.pretends:  # the command's own calls must see the same clock
            command.env["LOOPSTATE_NOW"] = iso(job.lease.started + 0.999)
        if self.tree:
            command.env["LOOPSTATE_PROPOSALS"] = handing.earlier_work_as_variable(self.earlier_work)
            command.cwd = site.folder_in(self.tree.path)
            command.env["TMPDIR"] = self.tree.scratch
            command.env["LOOPSTATE_WORKTREE"] = self.tree.path
            command.env["LOOPSTATE_BASE"] = self.tree.base
        if command.cwd:
            command.env["PWD"] = command.cwd  # OpenCode goes by this, not by where it is
        return command

    def _await_end(self, child: Child, quiet: QuietWatch) -> Stop | None:
        """Wait until the command is done, or must be stopped, and in that case say why."""
        while True:
            is_counted = self.usage.agent and self.watch.allowance != Allowance()
            pause = _COUNT_EVERY if is_counted else LOOK_EVERY
            rung = self.alarm.wait(min(pause, self._job.lease.ttl / 8))
            if rung == EXITED or (not rung and quiet.dismisses_agent()):
                return None
            self.usage.read_transcripts()
            stop = (
                _signal_in(rung)
                or self._stop
                or self._over_cap()
                or self._out_of_time()
                or quiet.hang()
                or self._out_of_lease()
                or self.watch.pause_known_here()
            )
            if stop:
                return stop
            child.allow(self._life)

    def stop_for(self, ring: str) -> Stop | None:
        """Say why the alarm was rung."""
        return _signal_in(ring) or self._stop

    @property
    def _life(self) -> float:
        return self.watch.seconds_left - self._margin

    def _must_stop(self, stop: Stop) -> None:
        self._stop = self._stop or stop
        self.alarm.ring(_MUST_STOP)

    def _out_of_time(self) -> Stop | None:
        timeout = self._job.loop.timeout
        if timeout and time.monotonic() - self._started_at >= timeout:
            return Stop(Reason.TIMEOUT, f"it ran for over {span(timeout)}")
        return None

    def _out_of_lease(self) -> Stop | None:
        self.watch.await_word_after_sleep(self._margin)
        if self._life > 0:
            return None
        return self._stop or Stop(Reason.LEASE_LOST, self.watch.trouble or "its lease ran out")

    def _over_cap(self) -> Stop | None:
        why = self.watch.allowance.why_passed(self.usage.counted, lambda: self.usage.cost)
        if not why:
            return None
        # A final figure comes as the agent exits. Only a command that then goes on is stopped.
        self._passed_cap_at = self._passed_cap_at or time.monotonic()
        if self.usage.is_settled and time.monotonic() <= self._passed_cap_at + _TIME_TO_EXIT:
            return None
        return Stop(Reason.BUDGET, why)

    def _on_output(self, data: bytes) -> None:
        self._job.out(data)
        self._last_output = (self._last_output + data)[-2000:]
        self.usage.feed(data)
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
