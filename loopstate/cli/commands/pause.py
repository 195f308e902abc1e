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
from loopstate.model.clock import moment

EXAMPLE = 'loopstate pause --reason "release freeze"\nloopstate pause ci-sweeper --for 2h'


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.add_argument("--reason", default="", metavar="TEXT", help="written beside the flag")
    parser.add_argument(
        "--for", dest="length", type=duration, metavar="D", help="end by itself after this long"
    )


def run(args: Args) -> int:
    if args.length:  # it would also shorten a pause that is in force
        args.require_person("give a pause an end")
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
