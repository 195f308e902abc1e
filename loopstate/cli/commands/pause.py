"""Stop one loop, or all, until `resume`.

The ledger holds the pause, and STATE.md shows it. Commands under `run` are
stopped too.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.gate import pausing

EXAMPLE = 'loopstate pause --reason "release freeze"'


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.add_argument("--reason", default="", metavar="TEXT", help="written beside the flag")


def run(args: Args) -> int:
    paused = pausing.pause(args.repository(), args.named_loop(), args.reason)
    text = "the kill switch is on; `loopstate resume` turns it off"
    if paused.loop:
        text = f"{paused.loop} is paused; `loopstate resume {paused.loop}` ends that"
    output.answer(args, paused, text)
    return 0
