"""The files that a command is told to report on."""

from __future__ import annotations

import os

from loopstate.model.errors import LoopstateError


def locate(name: str, root: str | None) -> str:
    """Its absolute path. A name may also be from --root, and a link keeps its own name."""
    path = name
    if root and not os.path.exists(name):
        path = os.path.join(root, name)
    if not os.path.exists(path):
        raise LoopstateError(f"{path}: no such file")
    folder, base = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), base)
