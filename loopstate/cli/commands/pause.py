"""Stop one loop, or all, until `resume` or for a while.

With no loop named, it turns on the kill switch, which stops every loop. Runs
that loopstate started are stopped too. STATE.md shows the pause, but deleting
its line does not end it.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import duration
from loopstate.gate import pausing
from loopstate.model.clock import moment, zone
from loopstate.model.errors import LoopstateError
from loopstate.system.clock import Clock

EXAMPLE = 'loopstate pause --reason "release freeze"\nloopstate pause ci-sweeper --for 2h'


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.add_argument("--reason", default="", metavar="TEXT", help="written beside the flag")
    parser.add_argument(
        "--for", dest="length", type=duration, metavar="D", help="end by itself after this long"
    )
    parser.all()


def run(args: Args) -> int:
    if args.length:  # it would also shorten a pause that is in force
        args.require_person("give a pause an end")
    if args.all:
        return _pause_all(args)
    repo = args.repository()
    paused = pausing.pause(repo, args.named_loop(), args.reason, args.length, args.calling_loop())
    until = ""
    if paused.until:
        until = f" until {moment(paused.until, repo.clock(), repo.policy.tz)}"
    text = f"the kill switch is on{until}; `loopstate resume` turns it off"
    if paused.loop:
        text = f"{paused.loop} is paused{until}; `loopstate resume {paused.loop}` ends that"
    output.answer(args, paused, text)
    return 0


def _pause_all(args: Args) -> int:
    """Throw the machine's switch. No repository is opened, so none can keep it from holding."""
    from loopstate.cli import everywhere

    args.require_person("pause other repositories")
    if args.loop:
        raise LoopstateError("--all pauses every loop, so name none")
    machine = everywhere.listed(args, may_be_none=True)
    clock = Clock(args.now)
    paused = pausing.pause_the_machine(clock, args.reason, args.length)
    if args.wants_json:
        everywhere.emit(dict.fromkeys(machine.repositories, paused))
        return 0
    until = (
        f" until {moment(paused.until, clock(), zone(machine.timezone))}" if paused.until else ""
    )
    text = f"all listed repositories are paused{until}; `loopstate resume --all` ends that"
    output.verdict("ok", text)
    if not machine.repositories:
        output.note("warning: no repository is listed yet; `loopstate service add` lists one")
    return 0
