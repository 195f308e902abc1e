"""Short answers. They do without rich, whose import would double a decision's time."""

from __future__ import annotations

import json
import os
import sys

from loopstate.model.terms import Verdict
from loopstate.model.wording import printable, redact
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import TextIO

    from loopstate.cli.arguments import Args

EXIT_CODES = {Verdict.RUN: 0, Verdict.SKIP: 2, Verdict.DEFER: 3}
_GREEN, _YELLOW, _CYAN, _RED = 32, 33, 36, 31
_COLOURS = {
    "run": _GREEN,
    "ok": _GREEN,
    "skip": _YELLOW,
    "defer": _CYAN,
    "refused": _RED,
    "failed": _RED,
}


def emit(result: object) -> None:
    from loopstate.model.results import as_json  # `guard --paths` does without it

    print(json.dumps(as_json(result)))


def fd_for_a_command(args: Args) -> int:
    """Say where the output of a user's command goes.

    Under --json, standard output is ours alone.
    """
    return 2 if args.wants_json else 1


def say(text: str, file: TextIO | None = None) -> None:
    file = file or sys.stdout
    file.write(printable(text).encode(file.encoding, "replace").decode(file.encoding) + "\n")
    file.flush()


def note(text: str) -> None:
    say(f"loopstate: {redact(text)}", sys.stderr)


def verdict(word: str, text: str, file: TextIO | None = None) -> None:
    """Print a word in capitals, with the text's lines in a column beside it."""
    file = file or sys.stdout
    label = word.upper().ljust(5)
    indent = " " * (len(label) + 1)
    if file.isatty() and not os.environ.get("NO_COLOR"):
        label = f"\x1b[1;{_COLOURS[word]}m{label}\x1b[0m"
    file.write(label)
    say(" " + text.replace("\n", "\n" + indent), file)


def answer(args: Args, result: object, text: str, word: str = "ok") -> None:
    if args.wants_json:
        emit(result)
    else:
        verdict(word, text)


def report(args: Args, result: object, text: str) -> None:
    """Print a result as `answer` does, for text that has no verdict."""
    if args.wants_json:
        emit(result)
    else:
        say(text)


def refusal(args: Args, word: str, message: str) -> None:
    """Print the answer of a use case that raised its refusal."""
    if args.wants_json:
        emit({"decision": word, "message": message})
    verdict(word, message, sys.stderr)
