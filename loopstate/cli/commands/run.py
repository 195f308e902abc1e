"""Run a loop's command if the loop may run, and log the result.

The command is what follows `--`. Without one, it is the loop's `command` or
`agent` in LOOP.md's front matter.
"""

from __future__ import annotations

import os
import sys

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.commands.check import add_request, request_of
from loopstate.cli.parser import Parser
from loopstate.cli.values import duration
from loopstate.gate.admission import Decision
from loopstate.model.errors import LoopstateError

EXAMPLE = 'loopstate run ci-sweeper --target main -- claude -p "Fix CI" --output-format json'
TAKES_COMMAND = True
_WORDS = {0: "ok", 1: "failed", 2: "refused"}


def add_arguments(parser: Parser) -> None:
    add_request(parser)
    parser.flag("--quiet", "-q", help="say nothing unless something goes wrong")
    parser.add_argument(
        "--try",
        dest="is_try",
        action="store_true",
        help="run it now, as the working files have it, in a worktree; it publishes nothing",
    )
    parser.flag("--worktree", help="give the run its own worktree, branch and temporary folder")
    parser.flag("--scheduled", help="for a timer: wait for the checkout to be at rest on main")
    parser.add_argument(
        "--backstop",
        type=duration,
        metavar="D",
        help="for a job that events start, and a schedule only this often",
    )
    parser.add_argument("--base", metavar="REF", help="where that branch starts (default: main)")
    parser.add_argument(
        "--timeout", type=duration, metavar="D", help="default: the loop's `timeout`, or 4h"
    )


def run(args: Args) -> int:
    from loopstate.inbox import notifier

    try:
        return _run(args)
    finally:
        notifier.await_senders()


def _run(args: Args) -> int:
    from loopstate.cli.in_words import InWords
    from loopstate.cli.progress import ending_text
    from loopstate.runner import single_run, trying
    from loopstate.runner.answers import Ran
    from loopstate.system.child import passing_to

    def announce(decision: Decision) -> None:
        if not (args.quiet and decision):
            output.verdict(decision.decision, f"{decision.loop}: {decision.message}", sys.stderr)

    repo = args.repository()
    request = request_of(args, repo, args.required_loop())
    request.backstop = args.backstop or 0
    fd = output.fd_for_a_command(args)
    in_words = InWords(passing_to(fd))
    if args.is_try:
        args.require_person("try a loop")
        if args.pick or args.scheduled:
            raise LoopstateError("--try goes with neither --pick nor --scheduled")
        request = request.but(is_try=True, manual=True)
    elif args.manual:
        difference = trying.difference_from_main(repo, request.claim.holder)
        if difference:
            output.note(difference)
    options = single_run.RunOptions(
        out=in_words if os.isatty(fd) else passing_to(fd),
        err=passing_to(2),
        command=args.command,
        timeout=args.timeout,
        worktree=args.worktree,
        base=args.base,
        dry_run=args.dry_run,
        is_scheduled=args.scheduled,
    )
    result = single_run.run(repo, request, options, announce)
    in_words.flush()
    if args.wants_json:
        output.emit(result)
    if not isinstance(result, Ran) or not result.ending:
        return output.EXIT_CODES[result.decision]
    code = result.ending.exit_code
    if code or not args.quiet:
        output.verdict(
            _WORDS[code], "\n".join([ending_text(result.ending), *result.left]), sys.stderr
        )
    return code
