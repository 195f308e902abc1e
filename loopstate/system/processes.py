"""The machine's other processes. This loads psutil, so import it only when it is needed."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator

import psutil

from loopstate.system.files import real_path
from loopstate.system.polling import tries

# psutil lets a bare OSError through if a process ends in the middle of a question.
GONE_OR_NOT_OURS = (psutil.Error, OSError)
# These run hooks, or refuse to go on if a tracked file changes under them.
_GIT_AT_WORK = {"commit", "merge", "push", "pull", "rebase", "cherry-pick", "revert", "am"}


def _those(is_wanted: Callable[[psutil.Process], bool]) -> Iterator[psutil.Process]:
    for pid in psutil.pids():
        with contextlib.suppress(*GONE_OR_NOT_OURS):
            process = psutil.Process(pid)
            if is_wanted(process):
                yield process


def marked(mark: str) -> list[psutil.Process]:
    """List the live processes, other than this one, with this variable in their environment."""
    return list(_those(lambda process: process.pid != os.getpid() and mark in process.environ()))


def kill_marked(mark: str) -> bool:
    """Kill the processes that have this variable, and return whether they are all gone."""
    for _ in tries(patience=5, pause=0.01):
        processes = marked(mark)
        if not processes:
            return True
        for process in processes:
            with contextlib.suppress(*GONE_OR_NOT_OURS):
                process.kill()
    return False


def is_working_in(pid: int, folder: str) -> bool:
    try:
        return real_path(psutil.Process(pid).cwd()) == folder
    except GONE_OR_NOT_OURS:
        return False


def is_in_use(folder: str) -> bool:
    """Say whether a process, such as a person's shell, has its working folder there or beneath."""
    inside = f"{real_path(folder)}/"
    return any(_those(lambda process: f"{process.cwd()}/".startswith(inside)))


def is_committing_in(worktree: str) -> bool:
    """Say whether git or pre-commit is making a commit there, or the like."""

    def is_committing(process: psutil.Process) -> bool:
        name = process.name()
        if name not in ("git", "pre-commit") or process.cwd() != worktree:
            return False
        return name == "pre-commit" or not _GIT_AT_WORK.isdisjoint(process.cmdline())

    return any(_those(is_committing))


def ancestors() -> list[psutil.Process]:
    """List this process's ancestors, with the parent first.

    The list stops at one that ends meanwhile.
    """
    found = []
    with contextlib.suppress(*GONE_OR_NOT_OURS):
        process = psutil.Process().parent()
        while process:
            found.append(process)
            process = process.parent()
    return found


def inherited_names() -> set[str]:
    """List the variable names of this process and its ancestors, who keep what it has unset."""
    names = set(os.environ)
    for process in ancestors():
        with contextlib.suppress(*GONE_OR_NOT_OURS):
            names.update(process.environ())
    return names
