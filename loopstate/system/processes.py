"""The machine's other processes. This loads psutil, so import it only when it is needed."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Collection, Iterator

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


def marked(mark: str, sessions: Collection[int] = ()) -> list[psutil.Process]:
    """List the live processes, other than this one, that have this variable or session.

    Apple's own programs hide their environment.
    """

    def is_marked(process: psutil.Process) -> bool:
        if sessions and _session_of(process.pid) in sessions:
            return process.status() != psutil.STATUS_ZOMBIE
        return mark in process.environ()

    return list(_those(lambda process: process.pid != os.getpid() and is_marked(process)))


def sessions_from(sessions: Collection[int]) -> set[int]:
    """Give those of these sessions that still have a process, and those that such have begun."""
    session_of, parent_of = {}, {}
    for process in _those(lambda _: True):
        with contextlib.suppress(*GONE_OR_NOT_OURS):
            session_of[process.pid] = _session_of(process.pid)
            parent_of[process.pid] = process.ppid()
    found = set(sessions).intersection(session_of.values())
    while True:
        begun = {session_of[pid] for pid in parent_of if session_of.get(parent_of[pid]) in found}
        if begun <= found:
            return found
        found |= begun


def left_by(leader: int, deadline: float) -> set[int]:
    """Give a dead keeper's session, unless its number has gone to another since."""
    if sys.platform == "linux" or _is_alive(leader):
        return set()
    members = _those(lambda each: _session_of(each.pid) == leader and each.create_time() < deadline)
    return sessions_from({leader}) if any(members) else set()


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except GONE_OR_NOT_OURS:
        return False


def _session_of(pid: int) -> int:
    if sys.platform == "win32":
        return -1
    return os.getsid(pid)


def kill_marked(mark: str, sessions: Collection[int] = ()) -> bool:
    """Kill those processes, and return whether they are all gone."""
    for _ in tries(patience=5, pause=0.01):
        processes = marked(mark, sessions)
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
