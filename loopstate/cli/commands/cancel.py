"""End a loop's current run.

A command that loopstate started is stopped first, and then its claims are free.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.gate import cancelling

EXAMPLE = "loopstate cancel ci-sweeper"


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.flag("--force", help="free its claims even if another machine may still be running it")


def run(args: Args) -> int:
    result = cancelling.cancel(args.repository(), args.required_loop(), args.force)
    text = f"{result.loop} is not running"
    if result.cancelled:
        text = f"{result.loop}: lease {result.lease} is cancelled"
    if not result.freed:
        text += (
            "\nIts command has not been seen to end, so its claims hold until it has, or until "
            "the lease runs out.\nIf its machine is gone, --force frees them now."
        )
    output.answer(args, result, text)
    return 0
