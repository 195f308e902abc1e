"""Stop one loop, or all, until `resume`.

The flag goes at the top of STATE.md. Commands under `run` are stopped too.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.gate import controls
from loopstate.model.notes import EVERY_LOOP

EXAMPLE = 'loopstate pause --reason "release freeze"'


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.add_argument("--reason", default="", metavar="TEXT", help="written beside the flag")


def run(args: Args) -> int:
    scope = controls.pause(args.repository(), args.named_loop(), args.reason)
    loop = None if scope == EVERY_LOOP else scope
    text = (
        f"{loop} is paused; `loopstate resume {loop}` ends that"
        if loop
        else "the kill switch is on; `loopstate resume` turns it off"
    )
    output.answer(args, {"loop": loop, "paused": True}, text)
    return 0
