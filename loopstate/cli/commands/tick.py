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
    pass


def run(args: Args) -> int:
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
