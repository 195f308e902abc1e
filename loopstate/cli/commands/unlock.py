"""Give up a lock, or some of a run's claims."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args, Parser
from loopstate.gate import locks

EXAMPLE = "loopstate unlock --owner docs-bot"


def add_arguments(parser: Parser) -> None:
    parser.loop("--owner")
    parser.lease()
    parser.claims()


def run(args: Args) -> int:
    repo, owner = args.repository(), args.required_loop()
    released = locks.unlock(repo, owner, args.claim(repo, owner), args.named_lease())
    text = f"{owner} gave up {', '.join(released)}" if released else f"{owner} had no such lock"
    output.answer(args, {"loop": owner, "released": released}, text)
    return 0
