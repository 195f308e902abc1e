"""Revoke a loop's lease.

Its claims are freed at once, and a command under `run` is stopped.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.gate import controls

EXAMPLE = "loopstate cancel ci-sweeper"


def add_arguments(parser: Parser) -> None:
    parser.loop()


def run(args: Args) -> int:
    number = controls.cancel(args.repository(), name := args.required_loop())
    text = f"{name}: lease {number} is cancelled" if number else f"{name} is not running"
    output.answer(args, {"loop": name, "lease": number, "cancelled": number is not None}, text)
    return 0
