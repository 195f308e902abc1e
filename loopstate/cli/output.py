"""Short answers. They do without rich, whose import would double a decision's time."""

from __future__ import annotations

import json
import os
import sys

from loopstate.model.wording import printable, redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

    from loopstate.cli.arguments import Args
    from loopstate.gate.admission import Decision

EXIT_CODES = {"run": 0, "skip": 2, "defer": 3}
_COLOURS = {"run": 32, "ok": 32, "skip": 33, "defer": 36, "refused": 31, "failed": 31}


def emit(value: object) -> None:
    print(json.dumps(value))


def say(text: str, file: TextIO | None = None) -> None:
    file = file or sys.stdout
    file.write(printable(text).encode(file.encoding, "replace").decode(file.encoding) + "\n")
    file.flush()


def note(text: str) -> None:
    say(f"loopstate: {redact(text)}", sys.stderr)


def verdict(word: str, text: str, file: TextIO | None = None) -> None:
    file = file or sys.stdout
    label = word.upper().ljust(5)
    coloured = file.isatty() and not os.environ.get("NO_COLOR")
    file.write(f"\x1b[1;{_COLOURS[word]}m{label}\x1b[0m" if coloured else label)
    say(" " + text.replace("\n", "\n" + " " * (len(label) + 1)), file)


def answer(args: Args, data: object, text: str, word: str = "ok") -> None:
    if args.format == "json":
        emit(data)
    else:
        verdict(word, text)


def decision_json(decision: Decision) -> dict[str, object]:
    values = {name: getattr(decision, name) for name in decision._fields}
    return values | {"message": decision.message.replace("\n", "; ")}
