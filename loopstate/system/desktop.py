"""The desktop's own notifications."""

from __future__ import annotations

import html
import os
import shutil

from loopstate.system import side_command
from loopstate.system.startup import ON_MACOS

# The words are arguments, so that none of them is read as AppleScript.
_SCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


def program() -> str:
    return "osascript" if ON_MACOS else "notify-send"


def can_notify() -> bool:
    return bool(shutil.which(program()))


def failure_to_notify(title: str, body: str, seconds: float) -> str:
    if program() == "osascript":
        line = [word for statement in _SCRIPT for word in ("-e", statement)] + [title, body]
    else:  # which reads markup and backslashes in the body
        text = html.escape(body, quote=False).replace("\\", "\\\\")
        line = ["--app-name=loopstate", "--", title, text]
    failure = side_command.failure_of([program(), *line], os.sep, seconds)
    return failure and f"{program()} {failure}"
