"""Start the loops that are due, and wait for them.

It covers those that have a `command` or an `agent` in LOOP.md's front matter.
Call it each minute from cron; calls may overlap. Loops that change files in one
checkout take turns.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.progress import Lines
from loopstate.runner.scheduler import Scheduler
from loopstate.system.signals import on_signals

EXAMPLE = "loopstate tick"


def add_arguments(parser: Parser) -> None:
    parser.all()


def run(args: Args) -> int:
    if args.all:
        return _of_all(args)
    repo = args.repository()
    scheduler = Scheduler(repo, Lines(repo, args.wants_json))
    with on_signals(scheduler.stop):
        ticked = scheduler.tick()
    if args.wants_json:
        output.emit(ticked)
    elif not any(loop.can_be_started for loop in repo.policy.loops.values()):
        output.note(
            "no loop has a `command` or an `agent` in LOOP.md's front matter, "
            "so there is nothing to start"
        )
    return 1 if ticked.failed else 0


def _of_all(args: Args) -> int:
    from loopstate.cli import everywhere
    from loopstate.cli.machine_progress import MachineLines
    from loopstate.runner.machine_scheduler import MachineScheduler
    from loopstate.system.clock import Clock

    everywhere.listed(args)
    clock = Clock(args.now)
    scheduler = MachineScheduler(clock, MachineLines(clock, args.wants_json))
    with on_signals(scheduler.stop):
        answers = scheduler.tick()
    if args.wants_json:
        everywhere.emit(answers)
    failed = any(isinstance(each, str) or each.failed for each in answers.values())
    return everywhere.exit_code() or int(failed)
