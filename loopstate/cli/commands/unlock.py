"""Give up a lock, or some of a run's claims."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.gate import unlocking

EXAMPLE = "loopstate unlock --owner docs-bot"


def add_arguments(parser: Parser) -> None:
    parser.loop("--owner")
    parser.lease()
    parser.claims()


def run(args: Args) -> int:
    repo = args.repository()
    owner = args.required_loop()
    unlocked = unlocking.unlock(repo, owner, args.claim(repo, owner), args.named_lease())
    if unlocked.released:
        output.answer(args, unlocked, f"{owner} gave up {', '.join(unlocked.released)}")
    else:
        output.answer(args, unlocked, f"{owner} had no such lock")
    return 0
