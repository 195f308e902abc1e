"""Share path locks with the npm tool loop-worktree, through its files and its mutex."""

from __future__ import annotations

import json
import os
import re
import time

from loopstate.model.clock import iso
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.names import NPM_LOCKS
from loopstate.system.files import make_folder, read_bytes, remove
from loopstate.system.polling import tries

_OUR_MUTEX = b"loopstate\n"
_OUR_FIELD = b'"loopstate":'
_STALE_AFTER = 3  # seconds; their writers hold the mutex for milliseconds, and give up after 5


class NpmLocks:
    """A hold on loop-worktree's mutex, where that tool is in use.

    The caller must hold our own lock first.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._in_use = _is_in_use(root)
        self._folder = f"{root}/{NPM_LOCKS}"
        self._mutex = f"{self._folder}/.mutex"
        self._temporary = f"{self._folder}/.loopstate.tmp"

    def __enter__(self) -> NpmLocks:
        if self._in_use:
            self._take_mutex()
        return self

    def __exit__(self, *_: object) -> None:
        if self._in_use:
            remove(self._mutex)

    def _take_mutex(self) -> None:
        make_folder(self._folder, inside=self._root)
        self._write_temporary(_OUR_MUTEX)
        for _ in tries(patience=10 * _STALE_AFTER, pause=0.002):
            try:
                os.link(self._temporary, self._mutex)  # appears with its mark, even if we die
            except FileExistsError:
                self._clear_stale_mutex()
            else:
                remove(self._temporary)
                return
        raise LoopstateError(f"{self._mutex} stays busy. Stop what keeps taking it, and try again.")

    def _clear_stale_mutex(self) -> None:
        try:
            age = abs(time.time() - os.stat(self._mutex).st_mtime)
        except FileNotFoundError:
            return
        if age > _STALE_AFTER or read_bytes(self._mutex) == _OUR_MUTEX:
            remove(self._mutex)

    def _write_temporary(self, data: bytes) -> None:
        remove(self._temporary)  # a kill may have left it as a hard link to the mutex
        with open(self._temporary, "wb") as file:
            file.write(data)

    def publish(self, leases: list[Lease], unlocked_owners: list[str]) -> None:
        """Make our files there match our leases, and clear away what a killed writer left."""
        if not self._in_use:
            return
        for owner in unlocked_owners:
            remove(f"{self._folder}/{owner}.json")
        existing = self._our_files()
        wanted = _files_for(leases, taken=set(os.listdir(self._folder)) - existing.keys())
        for name, data in wanted.items():
            if existing.get(name) != data:
                self._write_temporary(data)
                os.replace(self._temporary, f"{self._folder}/{name}")
        for name in existing.keys() - wanted.keys():
            remove(f"{self._folder}/{name}")

    def _our_files(self) -> dict[str, bytes]:
        """Read the lock files that are ours, by name.

        An empty file counts as ours, so that it is cleared away.
        """
        found = {}
        for name in os.listdir(self._folder):
            if not name.endswith(".json"):
                continue
            data = read_bytes(f"{self._folder}/{name}")
            if data is not None and (_OUR_FIELD in data or not data.strip()):
                found[name] = data
        return found


def _is_in_use(root: str) -> bool:
    if os.path.isdir(f"{root}/.loop-worktrees"):
        return True
    for name in (".gitignore", "package.json"):
        if b"loop-worktree" in (read_bytes(f"{root}/{name}") or b""):
            return True
    return False


def _files_for(leases: list[Lease], taken: set[str]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for lease in leases:
        if not lease.paths:
            continue
        owner = lease.owner or re.sub(r"[^\w-]", "-", lease.holder, flags=re.ASCII)
        if f"{owner}.json" in taken or f"{owner}.json" in files:
            owner += f".{lease.number}"
        files[f"{owner}.json"] = _lock_file(owner, lease)
    return files


def _lock_file(owner: str, lease: Lease) -> bytes:
    from loopstate.globs.npm_overlap import whole

    paths = []
    for glob in lease.paths:
        paths += whole(glob)
    lock = {
        "owner": owner,
        "paths": list(dict.fromkeys(paths)),
        "lockedAt": iso(lease.started),
        "loopstate": lease.number,
    }
    if lease.expires:
        lock["expiresAt"] = iso(lease.expires + 0.999)  # rounded up to a whole second
    return json.dumps(lock, indent=2).encode() + b"\n"
