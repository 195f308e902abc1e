"""What any scheduler's entry is made of: the loop, our command, and the PATH to run it with."""

from __future__ import annotations

import os
import re
import sys

from loopstate.model.errors import LoopstateError
from loopstate.model.policy import Loop
from loopstate.read.cache import digest
from loopstate.repository.files import Repository

MARK = "# Written by `loopstate export`."
_FLEETING = (
    r"multishells/|/\d+_\d{10,}(?:/|$)|^/run/user/"  # fnm, or a process's id and a time
    r"|/xfs-\w+|/uv/(?:archive|environments)-v|/(?:\.cache|Caches)/pipx/"  # yarn, uvx, pipx
)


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
    return f"PATH={lasting_path(os.get_exec_path())}"


def lasting_path(folders: list[str]) -> str:
    """Join folders into a PATH that outlasts this shell, with no repeats or missing ones.

    A version manager gives each shell a link of its own, which is followed to where it leads.
    """
    lasting = [os.path.realpath(each) if is_fleeting(each) else each for each in folders]
    present = [each for each in lasting if os.path.isabs(each) and os.path.isdir(each)]
    return ":".join(dict.fromkeys(present))


def is_fleeting(path: str) -> bool:
    """Say whether a path is one shell's or one login's own, or lies in an installer's cache."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    return bool(re.search(_FLEETING, path) or (runtime and path.startswith(f"{runtime}/")))


def what_may_vanish() -> list[str]:
    """Say what an entry would rest on that will not last."""
    found = []
    if is_fleeting(sys.executable):
        found.append(
            f"this loopstate is in {sys.prefix}, which will not last. "
            "Install it for good, as with `pipx install` or `uv tool install`."
        )
    for folder in filter(is_fleeting, lasting_path(os.get_exec_path()).split(":")):
        found.append(
            f"{folder} is on PATH, and will not last. "
            "If a loop needs a program from there, put its lasting folder on PATH first."
        )
    return found


def file_name(loop: Loop) -> str:
    if loop.id.isascii():
        return loop.id[:80]
    return digest(loop.id)[:8]
