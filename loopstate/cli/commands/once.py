"""Run a command at most once for its key, across loops and machines.

The command follows `--`. A repeat prints the first output, and exits as it
did.
"""

from __future__ import annotations

import shlex

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import duration
from loopstate.gate.caller import Caller
from loopstate.model.errors import LoopstateError
from loopstate.model.operation import OperationState
from loopstate.repository.files import Repository

EXAMPLE = (
    "loopstate once open-pr-lodash -- gh pr create --fill\n"
    "loopstate once open-pr-lodash --settle done"
)
TAKES_COMMAND = True


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "key", metavar="KEY", help="names the effect; it is stored, so keep secrets out of it"
    )
    parser.loop("--loop")
    parser.lease()
    parser.add_argument(
        "--conflict", metavar="KEY", help="operations that share this run one at a time"
    )
    parser.add_argument(
        "--wait", type=duration, default=600, metavar="D", help="for such a turn (default: 10m)"
    )
    parser.flag("--approval", help="run only after a person has approved this exact command")
    parser.flag("--retry", help="run again if the last try failed")
    parser.add_argument(
        "--probe",
        metavar="SHELL",
        help="settles an unknown operation: exit 0 if it happened, 1 if not",
    )
    parser.flag("--share-output", help="keep the output in the ledger, for other machines")
    parser.flag("--show", help="show the operation")
    parser.add_argument(
        "--approve", nargs="?", const="", metavar="FINGERPRINT", help="approve it, as a person"
    )
    parser.add_argument(
        "--settle",
        choices=("done", "failed", "not-done"),
        help="say what became of it, as a person",
    )


def run(args: Args) -> int:
    from loopstate.work import once, operations

    once.require_key(args.key)
    repo = args.repository()
    caller = args.caller(repo)
    if args.approve is not None:
        caller.require_person("approve an operation")
        operations.approve(repo, args.key, args.approve, args.command)
    elif args.settle:
        caller.require_person("settle an operation")
        operations.settle(repo, args.key, OperationState(args.settle))
    elif not args.show:
        return _run_once(args, repo, caller)
    shown = operations.show(repo, args.key)
    lines = [
        f"{shown.key} is {shown.state}, asked by {shown.by}",
        f"fingerprint {shown.fingerprint}",
    ]
    if shown.command:
        lines.append(f"$ {shown.command}")
    if shown.state == OperationState.AWAITING:
        approval = f"loopstate once {shlex.quote(shown.key)} --approve {shown.fingerprint}"
        lines.append(f"`{approval}` approves it")
    output.answer(args, shown, "\n".join(lines))
    return 0


def _run_once(args: Args, repo: Repository, caller: Caller) -> int:
    from loopstate.system.child import passing_to
    from loopstate.work.once import OnceRequest, once

    if not args.command:
        raise LoopstateError("give the command after `--`")
    request = OnceRequest(
        caller=caller,
        key=args.key,
        command=args.command,
        out=passing_to(output.fd_for_a_command(args)),
        err=passing_to(2),
        conflict=args.conflict,
        approval=args.approval,
        retry=args.retry,
        probe=args.probe,
        share_output=args.share_output,
    )
    result = once(repo, request, patience=args.wait)
    if args.wants_json:
        output.emit(result)
    return result.exit_code or 0
