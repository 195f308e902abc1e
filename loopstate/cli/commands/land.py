"""Merge a run's branch, if the guard and the `verify` command pass.

If either fails, or main has moved meanwhile, nothing changes. A loop gives its
lease. A person names no loop, and may land any branch that no run is still
working on.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser

EXAMPLE = "loopstate land ci-sweeper --lease 7 --push\nloopstate land --branch loop/ci-sweeper-7"


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.lease()
    parser.add_argument("--branch", metavar="NAME", help="the work (default: the current branch)")
    parser.add_argument("--into", metavar="NAME", help="default: main")
    parser.flag("--push", help="land on the remote's branch, not the local one")


def run(args: Args) -> int:
    from loopstate.work.land import is_only_a_branch, land

    repo = args.repository()
    if args.loop and not args.branch and is_only_a_branch(repo, args.loop):
        args.loop, args.branch = None, args.loop
    result = land(repo, args.caller(repo), args.branch, args.into, args.push)
    text = f"{result.into} already has every commit of {result.branch}"
    if result.commit:
        text = f"{result.branch} landed on {result.into} as {result.commit[:12]}"
    output.answer(args, result, text)
    return 0
