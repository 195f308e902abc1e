"""Decide whether a loop runs, skips or defers.

A run exits 0, and gets a lease: its right to go on, with a number for `finish`.
A skip exits 2 and a deferral 3, and both are logged.

With no loop named, it checks the set-up and writes nothing. It shows what is
wrong in the files, what each loop would do now, and what gates it.
"""

from __future__ import annotations

import sys

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import count
from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.gate.admission import Decision
from loopstate.model.errors import LoopstateError
from loopstate.repository.files import Repository

EXAMPLE = "loopstate check pr-babysitter --target '#318' --paths 'src/auth/**'"


def add_arguments(parser: Parser) -> None:
    add_request(parser)
    parser.flag("--quiet", "-q", help="print only the lease number")


def run(args: Args) -> int:
    name = args.named_loop()
    if not name:
        return _overview(args)
    repo = args.repository()
    request = request_of(args, repo, name)
    lease = args.named_lease() if args.is_in_a_hooked_run else None
    if lease is not None:
        from loopstate.gate import rejoining

        decision = rejoining.check(repo, request.claim, lease, args.dry_run)
    else:
        decision = admission.check(repo, request, args.dry_run)
    text = f"{decision.loop}: {decision.message}\n{_last_line(repo, decision, args.dry_run)}"
    if args.wants_json or not args.quiet:
        output.answer(args, decision, text, decision.decision)
    elif decision.lease:
        print(decision.lease)
    elif not decision:
        output.verdict(decision.decision, text, sys.stderr)
    return output.EXIT_CODES[decision.decision]


def _overview(args: Args) -> int:
    from loopstate.cli import overview

    request_flags = (args.target, args.paths, args.pick, args.quiet, args.ttl, args.manual)
    if any(request_flags) or args.tokens is not None:
        raise LoopstateError("those flags need a loop's name, as in `loopstate check ci-sweeper`")
    return overview.show(args)


def _last_line(repo: Repository, decision: Decision, dry_run: bool) -> str:
    if dry_run:
        return "A dry run: nothing was taken or logged."
    if decision:
        return f"End it with `loopstate finish {decision.loop} --lease {decision.lease}`."
    where = "the shared ledger" if repo.shares_ledger else repo.log.name
    if decision.blocked_by:
        return f"Logged in {where}. `loopstate status` shows all claims."
    return f"Logged in {where}."


def request_of(args: Args, repo: Repository, name: str) -> Request:
    return Request(args.claim(repo, name), args.tokens, args.ttl, args.manual, picks=args.pick)


def add_request(parser: Parser) -> None:
    parser.loop()
    parser.claims()
    parser.add_argument(
        "--pick",
        action="extend",
        nargs="+",
        default=[],
        metavar="T",
        help="targets to choose from; it gets the free one that has waited longest",
    )
    parser.add_argument(
        "--tokens", type=count, metavar="N", help="reserve this many; refuse if they do not fit"
    )
    parser.ttl("1h")
    parser.flag("--manual", help="run even if not due, outside its hours, or without work")
    parser.flag("--dry-run", help="decide, but take and log nothing")
