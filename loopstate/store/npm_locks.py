"""Share path locks with the npm tool loop-worktree, through its files and its mutex."""

from __future__ import annotations

import contextlib
import json
import os
import re
import time

from loopstate.model import globs
from loopstate.model.clock import iso
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.system.files import read_bytes

_OUR_MARK = b"loopstate\n"
_STALE_AFTER = 3  # seconds; their writers hold the mutex for milliseconds, and give up after 5


class NpmLocks:
    """Holds their mutex. The caller must hold our own lock first."""

    def __init__(self, folder: str) -> None:
        self._folder, self._mutex = folder, f"{folder}/.mutex"

    def __enter__(self) -> NpmLocks:
        os.makedirs(self._folder, exist_ok=True)
        marked, start = f"{self._folder}/.loopstate.tmp", time.monotonic()
        with contextlib.suppress(FileNotFoundError):
            os.unlink(marked)
        with open(marked, "wb") as file:
            file.write(_OUR_MARK)
        while time.monotonic() < start + 10 * _STALE_AFTER:
            try:
                os.link(marked, self._mutex)  # appears with its mark, even if we are killed
            except FileExistsError:
                self._clear_if_stale()
            else:
                os.unlink(marked)
                return self
        raise LoopstateError(f"{self._mutex} stays busy. Stop what keeps taking it, and try again.")

    def _clear_if_stale(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            age = abs(time.time() - os.stat(self._mutex).st_mtime)
            if age > _STALE_AFTER or read_bytes(self._mutex) == _OUR_MARK:
                os.unlink(self._mutex)
            time.sleep(0.002)

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._mutex)

    def publish(self, leases: list[Lease], unlocked: list[str]) -> None:
        """Make our files there match our leases, and clear away what a killed writer left."""
        for owner in unlocked:
            self._remove(f"{owner}.json")
        ours, theirs = {}, set()
        for name in os.listdir(self._folder):
            data = read_bytes(f"{self._folder}/{name}") if name.endswith(".json") else None
            if data is not None and (b'"loopstate":' in data or not data.strip()):
                ours[name] = data
            else:
                theirs.add(name)
        for lease in (lease for lease in leases if lease.paths):
            owner = lease.owner or re.sub(r"[^\w-]", "-", lease.holder, flags=re.ASCII)
            if f"{owner}.json" in theirs:
                owner += f".{lease.number}"
            theirs.add(name := f"{owner}.json")
            if ours.pop(name, None) != (data := _lock_file(owner, lease)):
                with open(f"{self._folder}/.loopstate.tmp", "wb") as file:
                    file.write(data)
                os.replace(file.name, f"{self._folder}/{name}")
        for name in ours:
            self._remove(name)

    def _remove(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(f"{self._folder}/{name}")


def _lock_file(owner: str, lease: Lease) -> bytes:
    paths = [choice for path in lease.paths for choice in globs.expand_braces(path)]
    lock = {
        "owner": owner,
        "paths": paths,
        "lockedAt": iso(lease.started),
        "loopstate": lease.number,
    }
    if lease.expires:
        lock["expiresAt"] = iso(lease.expires + 0.999)
    return json.dumps(lock, indent=2).encode() + b"\n"
