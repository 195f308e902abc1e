"""What keeps a call's start short, and why. Start-up is most of a decision's time.

The savings were measured on a granted `check` of about 40 ms, of which Python's own start is 10.

| Trick | Saves |
|---|---|
| Values are `Record`s, not dataclasses | 21 ms |
| Parsers, rich, psutil and `subprocess` load in the function that needs them | 6 to 40 ms each |
| The collector waits, and the process ends without taking its modules apart | 6 ms |
| `TYPE_CHECKING` comes from here, not from `typing` | 4 ms |
| argparse loads no translations, and is told the width of its help | 3 ms each |
| The time zone's offset for these days is cached, by `read/known_zone.py` | 3 ms |
| An agent's hook loads no argparse, and a mere look loads no module that only writes | 3 ms |
| Our own modules are looked for where they are, and read without a buffer | 2.5 ms |
| Closed sets of words are `Word`s, not enums | 1.5 ms |
| mistune and python-frontmatter skip their `__init__`, by `read/deferred.py` | 5 ms, on a parse |
| The time zones' names are read without `importlib.resources` | 6 ms, on a parse of the policy |

A module that a granted `check` loads must keep to these, and a test lists what it may not load.
This module imports no other layer, so any layer may use it.
"""

from __future__ import annotations

import gc
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

TYPE_CHECKING = False  # type checkers take any name spelled so for true

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

HELP_WIDTH = 80
ON_WINDOWS = sys.platform == "win32"  # only this package asks `sys.platform` itself


def begin() -> None:
    """For the command line alone: a program that imports loopstate is left as it is."""
    gc.set_threshold(100_000)
    sys.meta_path.insert(0, _OwnModules())
    if ON_WINDOWS:
        from loopstate.system import windows

        windows.prepare_process()


def exit_at_once(code: int) -> NoReturn:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)


def import_argparse_without_translations() -> None:
    """It ships none, so it is given a `gettext` that returns its messages as they are."""
    if "gettext" in sys.modules:
        return
    stand_in = ModuleType("gettext")
    vars(stand_in)["gettext"] = lambda message: message
    vars(stand_in)["ngettext"] = lambda one, several, count: one if count == 1 else several
    sys.modules["gettext"] = stand_in
    import argparse  # noqa: F401

    del sys.modules["gettext"]


class _OwnModules:
    """Python would first ask three other finders, and list each of our folders."""

    def find_spec(
        self, name: str, folders: Sequence[str] | None, _target: object = None
    ) -> ModuleSpec | None:
        if not name.startswith("loopstate.") or not folders:
            return None
        folder = folders[0]
        stem = name.rpartition(".")[2]
        is_package = not os.access(f"{folder}/{stem}.py", os.R_OK)
        if is_package:
            folder, stem = f"{folder}/{stem}", "__init__"
        path = f"{folder}/{stem}.py"
        if is_package and not os.access(path, os.R_OK):
            return None
        spec = ModuleSpec(name, _UnbufferedLoader(name, path), origin=path)
        spec.has_location = True
        if is_package:
            spec.submodule_search_locations = [folder]
        return spec


class _UnbufferedLoader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        with open(path, "rb", buffering=0) as file:
            return file.read()
