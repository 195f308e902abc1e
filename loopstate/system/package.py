"""The installed package, which an upgrade may replace under a process that lasts."""

from __future__ import annotations

import importlib
import os
import pkgutil
import sys
from typing import NoReturn

from loopstate.system import files, side_command

_FOLDER = os.path.dirname(os.path.dirname(__file__))
_NOT_LOADED = ("loopstate.__main__", "loopstate.agents.mcp_server")  # which needs an extra
_TRIAL_TIME = 60  # seconds


def load_all() -> None:
    """Import every module now, so that none comes from another version later.

    An older daemon calls this in the package that replaces it, so it must keep its name.
    """
    for module in pkgutil.walk_packages([_FOLDER], "loopstate."):
        if module.name not in _NOT_LOADED:
            importlib.import_module(module.name)


def stamps() -> dict[str, int]:
    """Say when each of the package's files last changed."""
    found = {}
    for folder, folders, names in os.walk(_FOLDER):
        folders[:] = [each for each in folders if each != "__pycache__"]
        for name in names:
            found[f"{folder}/{name}"] = files.changed_at(f"{folder}/{name}")
    return found


def loads_anew() -> bool:
    """Say whether a new process can load the package, and no installer is still at work on it."""
    before = stamps()
    trial = [sys.executable, "-P", "-c", f"import {__name__}; {__name__}.load_all()"]
    return not side_command.failure_of(trial, ".", _TRIAL_TIME) and stamps() == before


def start_anew() -> NoReturn:
    """Replace this process with a new one of the same command."""
    sys.stdout.flush()
    sys.stderr.flush()
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
