"""`run`: ask the gate, run one loop's command under its lease, and finish."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from loopstate.agents import direct_call
from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.gate.admission import Decision
from loopstate.inbox import notifier
from loopstate.model.claims import Claim
from loopstate.model.errors import LoopstateError
from loopstate.model.failures import agent_in
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.terms import Driver
from loopstate.repository import checkout
from loopstate.repository.files import Repository
from loopstate.runner import trying
from loopstate.runner.answers import Ran
from loopstate.runner.execution import Job
from loopstate.runner.supervisor import Supervisor
from loopstate.system.child import Sink, stdin_stays_silent
from loopstate.system.signals import Alarm, on_signals
from loopstate.work import publishing

_INPUT_COMES_WITHIN = 10  # seconds


class RunOptions(Record):
    """What the caller gives in place of the loop's own settings."""

    out: Sink
    err: Sink
    command: list[str] = []
    timeout: float | None = None
    worktree: bool = False
    base: str | None = None
    dry_run: bool = False
    is_scheduled: bool = False


def run(
    repo: Repository, request: Request, options: RunOptions, decided: Callable[[Decision], None]
) -> Decision | Ran:
    """Ask the gate, and supervise the loop's command if it may run.

    `decided` hears the gate's answer before the command starts.
    """
    try:
        if not options.dry_run:
            repo = publishing.with_news(repo, request.claim.holder)
        if request.is_try:
            repo = trying.as_tried(repo)
            options = options.but(worktree=True, base=options.base or "HEAD")
        loop = _loop_as_run(repo.sound_loop(request.claim.holder), options)
    except LoopstateError:
        if not options.dry_run:
            notifier.start(repo)  # the loop has stopped, and nobody may be watching
        raise
    request = request.but(driver=Driver.RUN, agent=agent_in(options.command))
    request.is_scheduled = options.is_scheduled
    if not request.claim.things:
        request.claim = Claim(loop.id, loop.targets, loop.paths)
    # The loop's own command runs in the root, and the caller's where the caller is.
    if not loop.worktree:
        folder = repo.site.here if options.command else repo.site.root
        request.checkout = checkout.checkout_id(folder)
        checkout.note_unrest(repo)
    alarm = Alarm()
    with on_signals(alarm.ring):  # from before the grant, so that no signal strands a lease
        answer = admission.ask(repo, request, options.dry_run)
        with contextlib.suppress(OSError):  # nor must a closed pipe or a full disk
            decided(answer.decision)
        if not answer.lease:
            return answer.decision
        job = Job(loop, answer.lease, options.out, options.err, base=options.base)
        job.reads_stdin = _passes_stdin(loop, options.err)
        if not options.command:
            job.cwd = repo.site.root
        if not request.is_try:
            return Ran.of(answer.decision, Supervisor(repo, job, alarm).run())
        with trying.under_way(repo, job.lease):
            ran = Ran.of(answer.decision, Supervisor(repo, job, alarm).run())
        return ran.but(left=trying.results(repo, job.lease))


def _passes_stdin(loop: Loop, err: Sink) -> bool:
    """Say whether the command is to have our standard input.

    A client reads it to its end before it starts, and many callers leave it open and unused.
    """
    if not loop.command or not direct_call.is_one_turn(loop.command):
        return True
    if not stdin_stays_silent(_INPUT_COMES_WITHIN):
        return True
    err(
        f"loopstate: nothing came on standard input for {_INPUT_COMES_WITHIN} seconds, so the "
        "agent starts without it. Add `</dev/null` to skip this wait, or give slow input "
        "as a file.\n".encode()
    )
    return False


def _loop_as_run(loop: Loop, options: RunOptions) -> Loop:
    if options.command and "worktree" not in loop.places:  # that default is for its agent
        loop = loop.but(worktree=False)
    loop = loop.but(
        command=options.command or loop.command,
        timeout=options.timeout or loop.timeout,
        worktree=options.worktree or loop.worktree,
    )
    if not loop.can_be_started:
        raise LoopstateError(
            f"{loop.id} has no command. "
            "Give one after `--`, or give it a `command` or an `agent` in LOOP.md's front matter."
        )
    if options.base and not loop.worktree:
        raise LoopstateError("--base goes with --worktree")
    return loop
