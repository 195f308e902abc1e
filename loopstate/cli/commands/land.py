"""Merge a run's branch, through the guard and the verify command.

The target moves only if all passes and its tip is unchanged. Otherwise
nothing changes.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser

EXAMPLE = "loopstate land ci-sweeper --lease 7 --branch loop/ci-sweeper-7"


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.lease()
    parser.add_argument("--branch", metavar="NAME", help="the work (default: the current branch)")
    parser.add_argument("--into", metavar="NAME", help="default: main")
    parser.flag("--push", help="land on the remote's branch, not the local one")


def run(args: Args) -> int:
    from loopstate.work.land import land

    repo = args.repository()
    args.required_loop()
    result = land(repo, args.caller(repo), args.branch, args.into, args.push)
    text = f"{result.into} already has every commit of {result.branch}"
    if result.commit:
        text = f"{result.branch} landed on {result.into} as {result.commit[:12]}"
    output.answer(args, result, text)
    return 0
