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
from loopstate.model.errors import LoopstateError, Refused
from loopstate.model.operation import Operation, OperationState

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
    from loopstate.system.child import passing_to
    from loopstate.work import operations
    from loopstate.work.once import Once

    if not args.key.strip() or len(args.key) > 200 or not args.key.isprintable():
        raise LoopstateError("a key is 1 to 200 printable characters")
    repo = args.repository()
    caller = args.caller(repo)
    if args.approve is not None:
        caller.require_person("approve an operation")
        operations.approve(repo, args.key, args.approve, args.command)
    elif args.settle:
        caller.require_person("settle an operation")
        operations.settle(repo, args.key, OperationState(args.settle))
    elif not args.show:
        if not args.command:
            raise LoopstateError("give the command after `--`")
        as_json = args.wants_json
        options = {
            name: getattr(args, name)
            for name in ("conflict", "approval", "retry", "probe", "share_output")
        }
        op, ran = Once(
            repo,
            caller,
            args.key,
            args.command,
            passing_to(2 if as_json else 1),
            passing_to(2),
            **options,
        ).run(args.wait)
        if op.exit_code is None:
            raise Refused(f"{op.key} was interrupted, and may or may not have happened")
        if as_json:
            output.emit(_json(op) | {"ran": ran})
        return op.exit_code
    op, command = operations.show(repo, args.key)
    text = f"{op.key} is {op.state}, asked by {op.by}\nfingerprint {op.fingerprint[:12]}"
    text += f"\n$ {command}" if command else ""
    text += (
        f"\n`loopstate once {shlex.quote(op.key)} --approve {op.fingerprint[:12]}` approves it"
        * (op.state == OperationState.AWAITING)
    )
    output.answer(args, _json(op) | {"command": command}, text)
    return 0


def _json(op: Operation) -> dict[str, object]:
    return {
        "key": op.key,
        "state": op.state,
        "by": op.by,
        "exit_code": op.exit_code,
        "repeats": op.repeats,
        "fingerprint": op.fingerprint[:12],
    }
