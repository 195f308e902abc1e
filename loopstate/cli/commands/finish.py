"""End a run, free its claims, and log it."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import count, dollars
from loopstate.gate import holding, rejoining
from loopstate.model.wording import amount

EXAMPLE = "loopstate finish ci-sweeper --lease 7 --outcome fix-proposed --tokens 180k"
_COUNTERS = ("items_found", "actions_taken", "escalations", "duration_s")


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.lease()
    parser.add_argument(
        "--outcome",
        metavar="O",
        help="success, no-op, report-only, fix-proposed, escalated, failed, or "
        "your own word (default: success; report-only if the run may only report)",
    )
    parser.add_argument(
        "--tokens",
        type=count,
        metavar="N",
        help="what it spent (default: what was reserved, as an estimate)",
    )
    parser.add_argument(
        "--error", metavar="TEXT", help="what went wrong; repeats of one error stop the loop"
    )
    parser.add_argument(
        "--summary", default="", metavar="TEXT", help="for the loops that come `after` this one"
    )
    for counter in _COUNTERS:
        parser.add_argument(
            "--" + counter.replace("_", "-"), type=count, metavar="N", help="for the log"
        )
    parser.add_argument("--cost-usd", type=dollars, metavar="X", help="for the log")


def run(args: Args) -> int:
    repo = args.repository()
    counters = {name: getattr(args, name) for name in _COUNTERS if getattr(args, name) is not None}
    result = holding.result_from_caller(
        args.outcome, args.tokens, args.error, counters, args.summary
    )
    result.cost = args.cost_usd
    end = rejoining.finish if args.is_in_a_hooked_run else holding.finish
    finished = end(repo, args.required_loop(), args.required_lease(), result)
    text = f"{finished.loop}: lease {finished.lease} ended, {finished.outcome}"
    if finished.tokens is not None:
        text += f", {amount(finished.tokens)} tokens"
    if finished.is_estimate:
        text += " (an estimate)"
    output.answer(args, finished, text)
    return 0
