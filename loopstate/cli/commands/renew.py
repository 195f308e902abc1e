"""Give a run more time.

A run's lease lasts an hour by default. `run` renews it by itself.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.gate import holding
from loopstate.model.clock import moment

EXAMPLE = "loopstate renew ci-sweeper --lease 7 --ttl 30m"


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.lease()
    parser.ttl("as long as last time, from now")


def run(args: Args) -> int:
    repo = args.repository()
    lease = holding.renew(repo, args.required_loop(), args.required_lease(), args.ttl)
    until = moment(lease.expires_at or 0, repo.clock(), repo.policy.tz)
    output.answer(args, lease, f"{lease.loop}: lease {lease.lease} lasts until {until}")
    return 0
