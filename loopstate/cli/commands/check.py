"""Decide whether a loop runs, skips or defers.

A run gets a lease, and a refusal is logged. With no loop named, show the
findings and what each loop would do now, and write nothing.
"""

from __future__ import annotations

import sys

from loopstate.cli import output
from loopstate.cli.arguments import Args, Parser, count
from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.model.errors import LoopstateError

EXAMPLE = "loopstate check pr-babysitter --target '#318' --paths 'src/auth/**'"


def add_arguments(parser: Parser) -> None:
    add_request(parser)
    parser.flag("--quiet", "-q", help="print only the lease number")


def run(args: Args) -> int:
    if not (name := args.named_loop()):
        if (
            args.target
            or args.paths
            or args.quiet
            or args.ttl
            or args.tokens is not None
            or args.manual
        ):
            raise LoopstateError(
                "those flags need a loop's name, as in `loopstate check ci-sweeper`"
            )
        from loopstate.cli import overview

        return overview.show(args)
    repo = args.repository()
    decision = admission.check(
        repo, Request(args.claim(repo, name), args.tokens, args.ttl, args.manual), args.dry_run
    )
    text = f"{decision.loop}: {decision.message}"
    if args.dry_run:
        text += "\nA dry run: nothing was taken or logged."
    elif decision:
        text += f"\nEnd it with `loopstate finish {decision.loop} --lease {decision.lease}`."
    else:
        where = "the shared ledger" if repo.policy.store == "git" else repo.log.name
        text += f"\nLogged in {where}." + " `loopstate status` shows all claims." * bool(
            decision.blocked_by
        )
    if not args.quiet or args.format == "json":
        output.answer(args, output.decision_json(decision), text, decision.decision)
    elif decision.lease:
        print(decision.lease)
    elif not decision:
        output.verdict(decision.decision, text, sys.stderr)
    return output.EXIT_CODES[decision.decision]


def add_request(parser: Parser) -> None:
    parser.loop()
    parser.claims()
    parser.add_argument(
        "--tokens", type=count, metavar="N", help="reserve this many; they must fit"
    )
    parser.ttl("1h")
    parser.flag("--manual", help="pass over the cadence and the active hours")
    parser.flag("--dry-run", help="decide, but take and log nothing")
