"""End a run, free its claims, and log it."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args, Parser, count
from loopstate.gate import admission
from loopstate.model.runs import ESTIMATE
from loopstate.model.wording import amount

EXAMPLE = "loopstate finish ci-sweeper --lease 7 --outcome fix-proposed --tokens 180k"
_COUNTERS = ("items_found", "actions_taken", "escalations", "duration_s")


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.lease()
    parser.add_argument(
        "--outcome",
        metavar="O",
        help="success (the default), no-op, report-only, fix-proposed, escalated, failed, or "
        "your own word",
    )
    parser.add_argument(
        "--tokens", type=count, metavar="N", help="default: the reservation, as an estimate"
    )
    parser.add_argument(
        "--error", metavar="TEXT", help="what went wrong; the breaker compares these"
    )
    for counter in _COUNTERS:
        parser.add_argument(
            "--" + counter.replace("_", "-"), type=count, metavar="N", help="for the log"
        )
    parser.add_argument("--cost-usd", type=_dollars, metavar="X", help="for the log")


def run(args: Args) -> int:
    repo = args.repository()
    counters = {name: value for name in _COUNTERS if (value := getattr(args, name)) is not None}
    result = admission.told(args.outcome, args.tokens, args.error, counters).but(cost=args.cost_usd)
    ended = admission.finish(repo, args.required_loop(), number := args.required_lease(), result)
    tokens = (
        ""
        if ended.tokens is None
        else f", {amount(ended.tokens)} tokens" + " (an estimate)" * (ended.source == ESTIMATE)
    )
    data = {"loop": ended.loop, "lease": number, "outcome": ended.outcome, "tokens": ended.tokens}
    output.answer(args, data, f"{ended.loop}: lease {number} ended, {ended.outcome}{tokens}")
    return 0


def _dollars(text: str) -> float:
    if not 0 <= (value := float(text)) < 1e9:
        raise ValueError(text)
    return value
