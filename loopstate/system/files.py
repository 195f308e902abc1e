"""Change a file that people and agents also write, without losing what they wrote."""

from __future__ import annotations

import os
from contextlib import suppress

from loopstate.model.errors import LoopstateError
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

_TRIES = 20


def read_bytes(path: str, size: int = -1) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except FileNotFoundError:
        return None


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def require_writable(path: str) -> None:
    for part in (os.path.dirname(path), path):
        if os.path.exists(part) and not os.access(part, os.W_OK):
            raise LoopstateError(
                f"{part} is read-only, and loopstate must write "
                f"{os.path.basename(path)}. Make it writable."
            )


def splice(
    path: str, change: Callable[[bytes | None], bytes | None], scratch: str | None = None
) -> None:
    """Replace a file's content atomically, if it is still as we read it. None is an absent file."""
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    for _ in range(_TRIES):
        before = read_bytes(path)
        if (after := change(before)) == before:
            return
        require_writable(path)
        os.makedirs(folder, exist_ok=True)
        temporary = temporary_for(path, scratch)
        try:
            if after is not None:
                _write(temporary, after, path if before is not None else None)
            if _swap(path, before, temporary if after is not None else None):
                return
        finally:
            if os.path.exists(temporary):
                os.unlink(temporary)
    raise LoopstateError(f"{path} keeps changing while loopstate edits it. Try again.")


def temporary_for(path: str, scratch: str | None) -> str:
    """In `scratch` if on the same file system, so that a kill leaves none in the worktree."""
    folder, name = os.path.split(path)
    near = scratch and os.stat(scratch).st_dev == os.stat(folder).st_dev
    return f"{scratch if near else folder}/.{name}.loopstate.tmp"


def _write(path: str, data: bytes, like: str | None) -> None:
    if os.path.lexists(path):
        os.unlink(path)  # left by a kill, and perhaps still a hard link to the file itself
    with open(path, "wb") as file:
        file.write(data)
        file.flush()
        if like and os.path.exists(like):
            original = os.stat(like)
            os.fchmod(file.fileno(), original.st_mode)
            if os.geteuid() == 0:
                os.fchown(file.fileno(), original.st_uid, original.st_gid)
        os.fsync(file.fileno())


def _swap(path: str, before: bytes | None, temporary: str | None) -> bool:
    try:
        if before is None:
            os.link(temporary or "", path)  # fails if someone has just made the file
            return True
        with open(path, "rb", buffering=0) as old:
            if old.read() != before or not os.path.samestat(os.stat(path), os.fstat(old.fileno())):
                return False
            os.replace(temporary, path) if temporary else os.unlink(path)
            old.seek(0)
            if (latest := old.read()) == before:
                return True
    except (FileExistsError, FileNotFoundError):
        return False
    # Someone wrote to the old file in the instant of the swap. Put their version back, and retry.
    with open(path, "wb") as file:
        file.write(latest)
    return False
