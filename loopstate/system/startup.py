"""What keeps a call's start short, and why. Start-up is most of a decision's time.

The savings were measured on a granted `check` of about 40 ms, of which Python's own start is 10.

| Trick | Saves |
|---|---|
| Values are `Record`s, not dataclasses | 21 ms |
| Parsers, rich, psutil and `subprocess` load in the function that needs them | 6 to 40 ms each |
| The collector waits, and the process ends without taking its modules apart | 6 ms |
| `TYPE_CHECKING` comes from here, not from `typing` | 4 ms |
| argparse is told the width of its help | 3 ms |
| The time zone's offset for these days is cached, by `read/known_zone.py` | 3 ms |
| An agent's hook loads no argparse, and a mere look loads no module that only writes | 3 ms |
| Closed sets of words are `Word`s, not enums | 1.5 ms |
| The time zones' names are read without `importlib.resources` | 6 ms, on a parse of the policy |

A module that a granted `check` loads must keep to these, and a test lists what it may not load.
This module imports no other layer, so any layer may use it.
"""

from __future__ import annotations

import gc
import io
import os
import sys

TYPE_CHECKING = False  # type checkers take any name spelled so for true

if TYPE_CHECKING:
    from typing import NoReturn

HELP_WIDTH = 80
ON_WINDOWS = sys.platform == "win32"  # only this package asks `sys.platform` itself
ON_MACOS = sys.platform == "darwin"


def begin() -> None:
    """Set the process up for the command line.

    A program that imports loopstate is left as it is.
    """
    gc.set_threshold(100_000)
    if ON_WINDOWS:
        _prepare_for_windows()


def exit_at_once(code: int) -> NoReturn:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)


def _prepare_for_windows() -> None:
    # A pipe would get the locale's code page, and a CR before each LF.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # Windows Terminal sets this. The older console prints a colour's code as text.
    if not os.environ.get("WT_SESSION"):
        os.environ["NO_COLOR"] = "1"
    # Or a git.exe in the checkout would run in place of the real one.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
