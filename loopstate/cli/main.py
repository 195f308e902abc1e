"""Choose the command, and turn what it raises into a message and an exit code."""

from __future__ import annotations

import os
import sys

from loopstate.system import startup
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

    from loopstate.cli.arguments import Args

# `guard` and `hook` let a person pass there, and refuse a loop by themselves.
_START_ON_WINDOWS = ("lint", "explain", "rules", "status", "audit", "guard", "hook")


def script() -> None:
    startup.begin()  # before the rest of the package loads
    startup.exit_at_once(main(sys.argv[1:]))


def main(argv: list[str]) -> int:
    from loopstate.cli import output
    from loopstate.model.errors import LoopstateError

    try:
        code = _run(argv)
        sys.stdout.flush()
        return code
    except LoopstateError as error:
        output.note(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the exit would try to flush again
    except OSError as error:
        advice = "Check that it exists, its permissions, and the free space."
        if os.environ.get("CODEX_THREAD_ID"):
            advice = "Codex's sandbox keeps its commands from the ledger: use `loopstate mcp`."
        output.note(f"{error.filename or 'a file'}: {error.strerror or error}. {advice}")
    except KeyboardInterrupt:
        output.note("interrupted")
    return 1


def _parse(argv: list[str]) -> tuple[Any, Args]:
    if argv[:1] == ["hook"]:
        from loopstate.cli.commands import hook

        args = hook.plain_arguments(argv[1:])
        if args:
            return hook, args
    from loopstate.cli import parser

    return parser.parse(argv)


def _run(argv: list[str]) -> int:
    from loopstate.cli import output
    from loopstate.model.errors import Deferred, NeedsWsl, Refused

    command, args = _parse(argv)
    name = command.__name__.rpartition(".")[2]
    if startup.ON_WINDOWS and name not in _START_ON_WINDOWS:
        raise NeedsWsl(f"`loopstate {name}`")
    if not getattr(command, "FINDS_ITS_OWN_CALLER", False):
        args.join_hooked_run()
    try:
        code: int = command.run(args)
        return code
    except Refused as refusal:
        output.refusal(args, "refused", str(refusal))
        return 2
    except Deferred as refusal:
        output.refusal(args, "defer", str(refusal))
        return 3
    finally:
        for warning in dict.fromkeys(args.warnings()):
            output.note(f"warning: {warning}")
