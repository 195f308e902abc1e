"""Hold targets or paths, so that loops keep off them.

Locking again replaces the owner's lock. With --lease, they are added to that
run, if the gate allows it.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import duration
from loopstate.gate import locks
from loopstate.model.errors import LoopstateError

EXAMPLE = "loopstate lock --owner docs-bot --paths 'docs/**,*.{md,rst}' --ttl 1h --wait 5m"


def add_arguments(parser: Parser) -> None:
    parser.loop("--owner")
    parser.lease()
    parser.claims()
    parser.ttl("until unlocked")
    parser.add_argument("--wait", type=duration, metavar="D", help="wait in line for this long")


def run(args: Args) -> int:
    repo = args.repository()
    owner = args.required_loop()
    asked = args.claim(repo, owner)
    if not asked.things:
        raise LoopstateError("give --paths or --target: what should be locked?")
    request = locks.LockRequest(owner, asked, args.named_lease(), args.ttl)
    answer = locks.lock(repo, request, args.wait or 0)
    if isinstance(answer, locks.NotLocked):
        output.answer(args, answer, f"{owner}: {answer.message}", "refused")
        return 2
    output.answer(args, answer, f"{owner} holds {', '.join(answer.targets + answer.paths)}")
    return 0
