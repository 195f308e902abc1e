"""Keep starting loops as they fall due, until stopped.

It picks up edits by itself. SIGINT or SIGTERM stops the running commands,
logs them, and exits 0.
"""

from __future__ import annotations

import contextlib
import sys

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.progress import Lines, LiveView
from loopstate.runner.scheduler import Scheduler
from loopstate.system.child import on_signals

EXAMPLE = "loopstate daemon"


def add_arguments(parser: Parser) -> None:
    pass


def run(args: Args) -> int:
    repo, as_json = args.repository(), args.wants_json
    repo.require_files()
    view = LiveView(repo) if sys.stdout.isatty() and not as_json else Lines(repo, as_json)
    scheduler = Scheduler(repo, view)
    with (
        on_signals(scheduler.stop),
        view.live if isinstance(view, LiveView) else contextlib.nullcontext(),
    ):
        names = [loop.id for loop in repo.policy.by_priority() if loop.command and loop.cadence]
        view.write(
            f"Scheduling {', '.join(names)}."
            if names
            else "No loop has a cadence and a `command` yet."
        )
        scheduler.serve()
    if as_json:
        output.emit({"stopped": True})
    return 0
