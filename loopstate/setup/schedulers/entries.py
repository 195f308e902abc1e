"""What any scheduler's entry is made of: the loop, our command, and the PATH to run it with."""

from __future__ import annotations

import os
import sys

from loopstate.model.errors import LoopstateError
from loopstate.model.policy import Loop
from loopstate.read.cache import digest
from loopstate.repository.files import Repository

MARK = "# Written by `loopstate export`."


def require_exportable(repo: Repository) -> None:
    repo.require_sound_files()
    if not (repo.site.root + path_setting()).isprintable():
        raise LoopstateError(
            "the folder's name or PATH has a control character, which no scheduler can quote"
        )


def scheduled_loops(repo: Repository) -> list[Loop]:
    """List the loops that can have a timer of their own, and warn of those that need a `tick`."""
    require_exportable(repo)
    loops = [loop for loop in repo.policy.by_priority() if loop.can_be_started]
    for loop in loops:
        if loop.only_follows:
            repo.warn(
                f"{loop.id} has `after` and no cadence, so none of these entries starts it. "
                "Give it a cadence, or use `daemon` or `export cron`."
            )
    return [loop for loop in loops if loop.cadence]


def own_command() -> list[str]:
    """Name this installation by absolute path: schedulers have a PATH of their own."""
    script = os.path.join(os.path.dirname(sys.executable), "loopstate")
    if os.access(script, os.X_OK):
        return [script]
    return [sys.executable, "-P", "-m", "loopstate"]  # -P: import nothing from where it starts


def path_setting() -> str:
    """Give today's PATH, so that the loops' commands are found.

    It has no repeats or missing folders.
    """
    folders = [folder for folder in os.get_exec_path() if os.path.isdir(folder)]
    return "PATH=" + ":".join(dict.fromkeys(folders))


def file_name(loop: Loop) -> str:
    if loop.id.isascii():
        return loop.id[:80]
    return digest(loop.id)[:8]
