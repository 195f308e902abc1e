"""Ask the gate, run a loop's command, and finish.

The command is what follows `--`, or else the loop's `command` in LOOP.md's
front matter.
"""

from __future__ import annotations

import sys

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.commands.check import add_request
from loopstate.cli.parser import Parser
from loopstate.cli.values import duration
from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.model.claims import Claim
from loopstate.model.errors import LoopstateError
from loopstate.model.results import as_json
from loopstate.model.terms import Driver

EXAMPLE = 'loopstate run ci-sweeper --target main -- claude -p "Fix CI" --output-format json'
TAKES_COMMAND = True


def add_arguments(parser: Parser) -> None:
    add_request(parser)
    parser.flag("--quiet", "-q", help="say nothing unless something goes wrong")
    parser.flag("--worktree", help="give the run its own worktree, branch and temporary folder")
    parser.add_argument("--base", metavar="REF", help="where that branch starts (default: main)")
    parser.add_argument(
        "--timeout", type=duration, metavar="D", help="default: the loop's `timeout`, or 4h"
    )


def run(args: Args) -> int:
    from loopstate.cli.progress import ending_text
    from loopstate.runner.supervisor import Supervisor
    from loopstate.system.child import Alarm, on_signals, passing_to

    repo = args.repository()
    request = Request(
        args.claim(repo, args.required_loop()),
        args.tokens,
        args.ttl,
        args.manual,
        driver=Driver.RUN,
    )
    loop = repo.sound_loop(request.claim.holder)
    loop = loop.but(
        command=args.command or loop.command,
        timeout=args.timeout or loop.timeout,
        worktree=args.worktree or loop.worktree,
    )
    if not loop.command:
        raise LoopstateError(
            f"{loop.id} has no command. "
            "Give one after `--`, or as `command` in LOOP.md's front matter."
        )
    if args.base and not loop.worktree:
        raise LoopstateError("--base goes with --worktree")
    if not request.claim.things:
        request.claim = Claim(loop.id, loop.targets, loop.paths)
    alarm = Alarm()
    with on_signals(alarm.ring):  # from before the grant, so that no signal strands a lease
        answer = admission.ask(repo, request, args.dry_run)
        decision, lease = answer.decision, answer.lease
        if not (args.quiet and decision):
            output.verdict(decision.decision, f"{loop.id}: {decision.message}", sys.stderr)
        if not lease:
            if args.wants_json:
                output.emit(as_json(decision))
            return output.EXIT_CODES[decision.decision]
        folder = None if args.command else repo.site.root
        ending = Supervisor(
            repo, loop, lease, alarm, passing_to(2 if args.wants_json else 1), passing_to(2), folder
        ).run(args.base)
    if args.wants_json:
        output.emit(
            as_json(decision)
            | {"outcome": ending.outcome, "tokens": ending.tokens, "exit_code": ending.command_exit}
        )
    if ending.exit_code or not args.quiet:
        output.verdict(
            ("ok", "failed", "refused")[ending.exit_code], ending_text(ending), sys.stderr
        )
    return ending.exit_code
