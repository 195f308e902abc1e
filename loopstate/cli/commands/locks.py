"""List every lock and claim."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.decide.conflicts import whereabouts
from loopstate.gate.unlocking import LockListing, list_locks
from loopstate.model.errors import LoopstateError

EXAMPLE = "loopstate locks --sweep --force"


def add_arguments(parser: Parser) -> None:
    parser.flag("--sweep", help="report expired locks, which block nobody")
    parser.flag("--force", help="with --sweep, delete them")


def run(args: Args) -> int:
    if args.force and not args.sweep:
        raise LoopstateError("--force goes with --sweep")
    listing = list_locks(args.repository(), remove_expired=args.force)
    if args.sweep:
        output.report(args, listing, _expired(listing, args.force))
    else:
        output.report(args, listing, _held(listing))
    return 0


def _expired(listing: LockListing, forced: bool) -> str:
    fate = "expired; --force removes it"
    if forced:
        fate = "removed"
    lines = [
        f"{lock.loop}: {', '.join(lock.targets + lock.paths)} ({fate})" for lock in listing.expired
    ]
    return "\n".join(lines) or "No lock has expired."


def _held(listing: LockListing) -> str:
    situation = listing.situation
    lines = []
    for claim in situation.claims:
        lines.append(f"{claim.holder}: {', '.join(claim.things)}")
        lines.append(f"  {whereabouts(situation, claim)}")
    for wait in situation.waits:
        lines.append(f"{wait.holder} waits for {', '.join(wait.things)}")
    return "\n".join(lines) or "No locks."
