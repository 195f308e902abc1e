"""Extend a lease."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args, Parser
from loopstate.gate import admission
from loopstate.model.clock import moment

EXAMPLE = "loopstate renew ci-sweeper --lease 7 --ttl 30m"


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.lease()
    parser.ttl("its last life, from now")


def run(args: Args) -> int:
    repo = args.repository()
    lease = admission.renew(repo, args.required_loop(), args.required_lease(), args.ttl)
    until = moment(lease.expires or 0, repo.clock(), repo.policy.tz)
    output.answer(
        args, lease.as_json(), f"{lease.holder}: lease {lease.number} lasts until {until}"
    )
    return 0
