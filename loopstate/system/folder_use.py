"""Whether anyone is at work in a folder. This loads psutil, so import it only when it is needed."""

from __future__ import annotations

import contextlib

import psutil

from loopstate.system.files import real_path
from loopstate.system.processes import GONE_OR_NOT_OURS


def is_in_use(folder: str) -> bool:
    """Whether a process, such as a person's shell, has its working folder there or beneath."""
    inside = f"{real_path(folder)}/"
    for pid in psutil.pids():
        with contextlib.suppress(*GONE_OR_NOT_OURS):
            if f"{psutil.Process(pid).cwd()}/".startswith(inside):
                return True
    return False
