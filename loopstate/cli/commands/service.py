"""Have one background service start this repository's loops.

`add` lists this repository, and the first `add` installs the service, under
launchd or systemd. `remove` takes it off, and the last `remove` uninstalls the
service. `status` says whether it lives. `run` is what launchd or systemd starts.
"""

from __future__ import annotations

import os

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.setup.service.lifecycle import ServiceState

EXAMPLE = "loopstate service add\nloopstate service status"


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("add", "remove", "status", "run"),
        default="status",
        help="default: status",
    )
    parser.flag("--no-start", help="with add, only list the repository")


def run(args: Args) -> int:
    from loopstate.setup.service import lifecycle  # --help loads this module

    if args.no_start and args.action != "add":
        raise LoopstateError("--no-start goes with `service add`")
    if args.action == "status":
        state = lifecycle.status()
        output.report(args, state, "\n".join(_lines(state)))
        return 0
    args.require_person("change the service")
    if args.action == "run":
        return _serve(args)
    if args.action == "remove":
        return _remove(args)
    repo = args.repository()
    state = lifecycle.add(repo, starts=not args.no_start)
    lines = [f"Listed {repo.site.root}.", *_lines(state)]
    if state.running:
        lines.append("Next: `loopstate status --all` shows when each loop runs.")
    output.report(args, state, "\n".join(lines))
    return 0


def _lines(state: ServiceState) -> list[str]:
    headline = "The service is not installed."
    files = {"Settings": state.settings}
    if state.installed or state.running:
        headline = f"The service is {'running' if state.running else 'not running'}."
        files |= {"Log": state.log, "Unit": state.unit, "Variables": state.variables}
    if state.secrets:
        files["Secrets"] = ", ".join(state.secrets)
    lines = [headline, *(f"  {name:<10} {path}" for name, path in files.items())]
    for number, root in enumerate(state.repositories):
        lines.append(f"  {'' if number else 'Listed':<10} {root}")
    return lines + [f"To do: {step}" for step in state.to_do]


def _remove(args: Args) -> int:
    from loopstate.read.site import find_site
    from loopstate.setup.service import lifecycle

    is_gone = args.root and not os.path.isdir(args.root)
    root = lifecycle.listed_root(os.path.realpath(args.root) if is_gone else find_site(args.root))
    state = lifecycle.remove(root)
    text = f"{root} is off the list" if root else "this repository was not listed"
    if not state.repositories:
        text += ", and no service is left"
    output.answer(args, state, text)
    return 0


def _serve(args: Args) -> int:
    from loopstate.cli import machine_progress
    from loopstate.machine import folders
    from loopstate.setup.service import lifecycle
    from loopstate.setup.service.variables import Environment
    from loopstate.system.clock import Clock

    folders.made_state()
    if not lifecycle.sign_of_life().acquire(patience=1):
        raise LoopstateError("the service is running already")
    clock, environment = Clock(args.now), Environment()
    log = machine_progress.ServiceLog(clock, lifecycle.log_path())

    def pick_up_edits() -> None:
        try:
            environment.catch_up()
        except (LoopstateError, OSError) as error:
            log.trouble(f"{error}; the variables stay as they were")

    try:
        environment.catch_up()
        log.note("start", "the service has started")
        machine_progress.serve(clock, log, pick_up_edits)
    except Exception as error:  # nobody sees our standard error
        log.trouble(f"the service has failed: {type(error).__name__}: {error}")
        raise
    log.note("stop", "the service has stopped")
    return 0
