"""List every lock and claim."""

from __future__ import annotations

from collections.abc import Sequence

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.decide.conflicts import whereabouts
from loopstate.gate import unlocking
from loopstate.model.claims import Claim
from loopstate.model.errors import LoopstateError
from loopstate.model.results import ShownClaim, as_json
from loopstate.repository import views

EXAMPLE = "loopstate locks --sweep --force"


def add_arguments(parser: Parser) -> None:
    parser.flag("--sweep", help="report expired locks, which block nobody")
    parser.flag("--force", help="with --sweep, delete them")


def run(args: Args) -> int:
    if args.force and not args.sweep:
        raise LoopstateError("--force goes with --sweep")
    repo = args.repository()
    removed = unlocking.sweep(repo) if args.force else []
    s = views.current(repo)
    expired = removed or unlocking.expired(s)
    if args.wants_json:
        groups: dict[str, Sequence[Claim]] = {
            "locks": s.claims,
            "waiting": s.waits,
            "expired": expired,
        }
        output.emit(
            {
                name: [as_json(ShownClaim.of(each)) for each in group]
                for name, group in groups.items()
            }
            | {"removed": len(removed)}
        )
        return 0
    if args.sweep:
        fate = "removed" if args.force else "expired; --force removes it"
        lines = [f"{lock.holder}: {', '.join(lock.things)} ({fate})" for lock in expired]
    else:
        lines = [f"{c.holder}: {', '.join(c.things)}\n  {whereabouts(s, c)}" for c in s.claims]
        lines += [f"{wait.holder} waits for {', '.join(wait.things)}" for wait in s.waits]
    output.say("\n".join(lines) or ("No lock has expired." if args.sweep else "No locks."))
    return 0
