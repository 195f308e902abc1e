"""Choose the command, and turn what it raises into a message and an exit code."""

from __future__ import annotations

import gc
import os
import sys

# Each command's module has a docstring, an EXAMPLE, `add_arguments` and `run`.
COMMANDS = (
    "init", "check", "finish", "renew", "status", "lint", "rules", "lock", "unlock", "locks",
    "guard", "hook", "run", "tick", "daemon", "plan", "export", "pause", "resume", "cancel",
    "sync", "audit", "log", "once", "artifact", "land", "worktrees", "completion",
)  # fmt: skip


def main(argv: list[str]) -> int:
    from loopstate.cli import arguments, output
    from loopstate.model.errors import Deferred, LoopstateError, Refused

    try:
        command, args = arguments.parse(argv, COMMANDS)
        try:
            code: int = command.run(args)
        except (Refused, Deferred) as refusal:
            word, code = ("defer", 3) if isinstance(refusal, Deferred) else ("refused", 2)
            if args.format == "json":
                output.emit({"decision": word, "message": str(refusal)})
            output.verdict(word, str(refusal), sys.stderr)
        finally:
            for warning in dict.fromkeys(args.warnings()):
                output.note(f"warning: {warning}")
        sys.stdout.flush()
        return code
    except LoopstateError as error:
        output.note(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the exit would try to flush again
    except OSError as error:
        advice = "Check that it exists, its permissions, and the free space."
        output.note(f"{error.filename or 'a file'}: {error.strerror or error}. {advice}")
    except KeyboardInterrupt:
        output.note("interrupted")
    return 1


def script() -> None:
    # Collecting while modules load, and taking them apart at exit, is a sixth of a short call.
    gc.set_threshold(100_000)
    code = main(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)
