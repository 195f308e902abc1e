"""Make the command line behave on Windows as it does elsewhere."""

from __future__ import annotations

import io
import os
import sys


def prepare_process() -> None:
    # A pipe would get the locale's code page, and a CR before each LF.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # Windows Terminal sets this. The older console prints a colour's code as text.
    if not os.environ.get("WT_SESSION"):
        os.environ["NO_COLOR"] = "1"
    # Or a git.exe in the checkout would run in place of the real one.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
