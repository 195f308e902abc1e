"""Whole-file reads and atomic writes, and edits of files that people and agents also write."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Callable

from loopstate.model.errors import LoopstateError

_TRIES = 20
_ROOM = 256 * 1024  # bytes
_GROUP_FILE = stat.S_IRGRP | stat.S_IWGRP
_GROUP_FOLDER = stat.S_IRWXG | stat.S_ISGID


def read_bytes(path: str, size: int = -1) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except FileNotFoundError:
        return None


def without_blocking(path: str, flags: int) -> int:
    """Open a path so that a named pipe cannot hang its reader, as an opener for `open`.

    Windows has none in its folders.
    """
    if sys.platform != "win32":
        flags |= os.O_NONBLOCK
    return os.open(path, flags)


def real_path(path: str) -> str:
    """Resolve a path, with `/` between its parts, as git writes one. Windows takes those too."""
    return os.path.realpath(path).replace(os.sep, "/")


def path_from(folder: str, path: str) -> str:
    """Spell a path from a folder, with `/` between its parts.

    No relative path leads to another drive, so a path there stays as it is.
    """
    if os.path.splitdrive(folder)[0].lower() == os.path.splitdrive(path)[0].lower():
        path = os.path.relpath(path, folder)
    return path.replace(os.sep, "/")


def with_host(path: str) -> str:
    """Add the machine's name to a path, so that the same path on another machine differs."""
    if sys.platform == "win32":
        return f"{os.environ.get('COMPUTERNAME')} {path}"
    return f"{os.uname().nodename} {path}"


def user_id() -> int:
    """Return the id of the user who owns the files that we make.

    Windows gives every file's owner as 0.
    """
    if sys.platform == "win32":
        return 0
    return os.geteuid()


def changed_at(path: str) -> int:
    """Return a file's ctime in nanoseconds, which no program can set, or 0 if it is absent.

    On Windows that is the time of its creation, so the mtime must do.
    """
    try:
        status = os.stat(path)
    except OSError:
        return 0
    if sys.platform == "win32":
        return status.st_mtime_ns
    return status.st_ctime_ns


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        return


def require_writable(path: str) -> None:
    for part in (os.path.dirname(path), path):
        if os.path.exists(part) and not os.access(part, os.W_OK):
            raise LoopstateError(
                f"{part} is read-only, and loopstate must write "
                f"{os.path.basename(path)}. Make it writable."
            )


def is_full(folder: str) -> bool:
    """Say whether a folder's disk lacks the room for a decision. Only a write shows a quota."""
    probe = f"{folder}/.room-{os.urandom(4).hex()}"
    try:
        with open(probe, "wb") as file:
            file.write(os.urandom(_ROOM))  # which no file system can compress
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    finally:
        if os.path.exists(probe):
            remove(probe)
    return False


def create_empty(path: str) -> None:
    """Make a file that must not exist yet. It takes no block, so a full disk allows it."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))


def is_another_users(path: str) -> bool:
    """Say whether a file, or its folder if it is absent, is writable for its owner but not us."""
    if not os.path.exists(path):
        path = os.path.dirname(path)
    return not os.access(path, os.W_OK) and bool(os.stat(path).st_mode & stat.S_IWUSR)


def make_folder(path: str, inside: str | None) -> None:
    """Make a folder and those above it, but never `inside` itself.

    A repository may be moved at any moment, and we must not make it anew at its old place.
    """
    if not path or os.path.isdir(path):
        return
    if path == inside:
        raise _gone(path)
    make_folder(os.path.dirname(path), inside)
    try:
        os.mkdir(path)
    except FileExistsError:
        if not os.path.isdir(path):
            raise
    share_with_group(path)


def _gone(folder: str) -> LoopstateError:
    return LoopstateError(f"{folder} has been moved or deleted")


def make_private_folder(path: str) -> None:
    """Make a folder for loopstate's own state, which git ignores wherever it lies."""
    if not os.path.exists(f"{path}/.gitignore"):
        make_folder(path, inside=os.path.dirname(path))
        with open(f"{path}/.gitignore", "wb") as file:
            file.write(b"*\n")


def share_with_group(path: str) -> None:
    """Let the group write a file of ours if it may write the folder, whatever the umask is.

    That is how git marks the folders of a repository that has `core.sharedRepository`.
    """
    if sys.platform == "win32" or not os.stat(os.path.dirname(path)).st_mode & stat.S_IWGRP:
        return
    status = os.stat(path)
    wanted = _GROUP_FOLDER if stat.S_ISDIR(status.st_mode) else _GROUP_FILE
    if status.st_mode & wanted != wanted and status.st_uid == user_id():
        os.chmod(path, status.st_mode | wanted)


def replace(path: str, data: bytes, scratch: str | None = None) -> None:
    """Write a file of our own atomically. A power cut may undo it, so it must be a copy."""
    temporary = f"{temporary_for(path, scratch)}{os.getpid()}"
    try:
        with open(temporary, "wb") as file:
            file.write(data)
        share_with_group(temporary)
        os.replace(temporary, path)
    except OSError:
        remove(temporary)
        raise


def overwrite(path: str, data: bytes) -> None:
    """Write in place, at a tenth of the cost of `replace`. A reader may meet half of the file."""
    fd = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
    with open(fd, "wb") as file:
        file.write(data)
        file.truncate()
    share_with_group(path)


def splice(
    path: str, change: Callable[[bytes | None], bytes | None], scratch: str | None = None
) -> None:
    """Replace a file's content atomically, if it is still as we read it.

    None is an absent file. The file's folder must exist.
    """
    path = os.path.realpath(path)
    for _ in range(_TRIES):
        before = read_bytes(path)
        after = change(before)
        if after == before:
            return
        require_writable(path)
        if not os.path.isdir(os.path.dirname(path)):
            raise _gone(os.path.dirname(path))
        if _try_change(path, before, after, temporary_for(path, scratch)):
            return
    raise LoopstateError(f"{path} keeps changing while loopstate edits it. Try again.")


def temporary_for(path: str, scratch: str | None) -> str:
    """Name the temporary file for a write.

    It is in `scratch` if that is on the same file system, so that a kill leaves none in the
    worktree.
    """
    folder, name = os.path.split(path)
    if scratch and os.stat(scratch).st_dev == os.stat(folder).st_dev:
        folder = scratch
    return f"{folder}/.{name}.loopstate.tmp"


def _try_change(path: str, before: bytes | None, after: bytes | None, temporary: str) -> bool:
    try:
        if after is None:
            return _swap(path, before, replacement=None)
        _write_like(temporary, after, original=path)
        if before is None:
            os.link(temporary, path)  # fails if someone has just made the file
            return True
        return _swap(path, before, temporary)
    except (FileExistsError, FileNotFoundError):
        return False
    finally:
        remove(temporary)


def _write_like(path: str, data: bytes, original: str) -> None:
    """Write a file with another's mode and owner, or as a new one if there is none."""
    remove(path)  # left by a kill, and perhaps still a hard link to the original
    with open(path, "wb") as file:
        file.write(data)
        file.flush()
        if not os.path.exists(original):
            share_with_group(path)
        elif sys.platform != "win32":  # there, a file has the rights of its folder
            status = os.stat(original)
            os.fchmod(file.fileno(), status.st_mode)
            if user_id() == 0:
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
        os.fsync(file.fileno())


def _swap(path: str, before: bytes | None, replacement: str | None) -> bool:
    with open(path, "rb", buffering=0) as old:
        if old.read() != before or not os.path.samestat(os.stat(path), os.fstat(old.fileno())):
            return False
        if sys.platform == "win32":
            old.close()  # Windows replaces no open file, so there nobody can write to the old one
        if replacement:
            os.replace(replacement, path)
        else:
            os.unlink(path)
        if old.closed:
            return True
        old.seek(0)
        latest = old.read()
    if latest == before:
        return True
    # Someone wrote to the old file in the instant of the swap. Put their version back, and retry.
    with open(path, "wb") as file:
        file.write(latest)
    return False
