"""What keeps a call's start short, and why. Start-up is most of a decision's time.

The costs were measured with `python -X importtime`, where a bare interpreter takes 10 ms.

| Trick | Saves |
|---|---|
| `TYPE_CHECKING` comes from here, not from `typing` | 4 ms |
| Values are `Record`s, not dataclasses | 21 ms |
| A parser, rich or `subprocess` is imported in the function that needs it | 6 to 40 ms each |
| argparse looks for no translations, and is told the width of its help | 2 and 3 ms |
| The collector waits, and the process ends without taking its modules apart | 6 ms |

A module that a granted `check` loads must keep to the first three. A test lists what it may not
load. This module imports nothing from the package, so any layer may use it.
"""

from __future__ import annotations

import gc
import os
import sys

TYPE_CHECKING = False  # type checkers take any name spelled so for true

if TYPE_CHECKING:
    from typing import NoReturn

HELP_WIDTH = 80


def delay_garbage_collection() -> None:
    gc.set_threshold(100_000)


def skip_argparse_translations() -> None:
    import argparse

    vars(argparse)["_"] = lambda message: message


def exit_at_once(code: int) -> NoReturn:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)
