"""Show a long text in the pager that the person has chosen for git."""

from __future__ import annotations

import os
import subprocess
import sys

from loopstate.cli import colours
from loopstate.system.git import git_text
from loopstate.system.signals import on_signals

_AS_GIT_STARTS_THEM = {"LESS": "FRX", "LV": "-c"}  # keep colours, and quit if it all fits


def show(lines: list[str], folder: str) -> None:
    """Page lines that are safe to print, or print them if there is no terminal."""
    pager = git_text(folder, "var", "GIT_PAGER", check=False) if sys.stdout.isatty() else ""
    if pager in ("", "cat"):
        colours.say_styled(lines)
        return
    text = "\n".join([*lines, ""]).encode(sys.stdout.encoding, "replace")
    with on_signals(lambda _: None):  # Ctrl-C is the pager's own key
        result = subprocess.run(pager, shell=True, input=text, env=_AS_GIT_STARTS_THEM | os.environ)
    if result.returncode == 127:  # git names `less` even where that is not installed
        colours.say_styled(lines)
