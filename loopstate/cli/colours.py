"""Annotated source in colour. It does without rich, whose import was a third of lint's time."""

from __future__ import annotations

import os
import sys

from loopstate.model.wording import printable

BOLD = "1"
DIM = "2"
RED = "1;31"
GREEN = "32"
YELLOW = "1;33"


def styled(text: str, style: str) -> str:
    text = printable(text)
    is_wanted = sys.stdout.isatty() or os.environ.get("FORCE_COLOR")
    if not is_wanted or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[{style}m{text}\x1b[0m"


def say_styled(lines: list[str]) -> None:
    """Print lines that have colour.

    Users' text in the lines must have passed `styled` or `one_line`.
    """
    encoding = sys.stdout.encoding
    sys.stdout.write("\n".join(lines).encode(encoding, "replace").decode(encoding) + "\n")
    sys.stdout.flush()
