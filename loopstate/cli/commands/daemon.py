"""Keep starting loops as they fall due, until stopped.

It covers those that have a `command` or an `agent` in LOOP.md's front matter,
and picks up edits by itself. On Ctrl-C or SIGTERM it stops the running
commands, logs them, and exits 0.
"""

from __future__ import annotations

import contextlib
import sys

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.progress import Lines, LiveView
from loopstate.runner.scheduler import Scheduler
from loopstate.system.signals import on_signals

EXAMPLE = "loopstate daemon"


def add_arguments(parser: Parser) -> None:
    parser.all()


def run(args: Args) -> int:
    if args.all:
        return _of_all(args)
    repo = args.repository()
    repo.require_files()
    repo.require_present_time()
    with contextlib.ExitStack() as stack:
        view = Lines(repo, args.wants_json)
        if sys.stdout.isatty() and not args.wants_json:
            view = stack.enter_context(LiveView(repo))
        scheduler = Scheduler(repo, view)
        stack.enter_context(on_signals(scheduler.stop))
        names = [
            loop.id for loop in repo.policy.by_priority() if loop.can_be_started and loop.falls_due
        ]
        if names:
            view.write(f"Scheduling {', '.join(names)}.")
        else:
            view.write("No loop has a cadence and a `command` or an `agent` yet.")
        served = scheduler.serve()
    if not served.stopped:
        from loopstate.system import package

        package.start_anew()
    if args.wants_json:
        output.emit(served)
    return 0


def _of_all(args: Args) -> int:
    from loopstate.cli import everywhere, machine_progress
    from loopstate.machine import settings
    from loopstate.system.clock import Clock

    everywhere.listed(args)
    clock = Clock(args.now)
    served = machine_progress.serve(clock, machine_progress.MachineLines(clock, args.wants_json))
    if args.wants_json:
        everywhere.emit(dict.fromkeys(settings.load().repositories, served))
    return 0
