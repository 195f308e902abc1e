"""List the fixes that await you, show one, and accept or reject it."""

from __future__ import annotations

from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError

EXAMPLE = "loopstate review"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("id", nargs="?", type=int, metavar="ID", help="a proposal's number")


def run(args: Args) -> int:
    raise LoopstateError("runs leave no proposals yet")
