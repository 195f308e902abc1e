"""Take an advisory lock, or add claims to a run.

Locking again replaces the owner's lock. With a run's lease, the claims join
that run, under the gate's rules.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args, Parser, duration
from loopstate.decide.situation import Refusal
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
    repo, owner = args.repository(), args.required_loop()
    asked = args.claim(repo, owner)
    if not asked.things:
        raise LoopstateError("give --paths or --target: what should be locked?")
    got = locks.lock(repo, owner, asked, args.named_lease(), args.ttl, args.wait or 0)
    if isinstance(got, Refusal):
        data = {
            "locked": False,
            "reason": got.reason,
            "message": got.message.replace("\n", "; "),
            "blocked_by": got.blocked_by,
        }
        output.answer(args, data, f"{owner}: {got.message}", "refused")
        return 2
    output.answer(args, {"locked": True, **got.as_json()}, f"{owner} holds {', '.join(got.things)}")
    return 0
