"""Parsed files, kept by content in the user's cache folder.

The cache is never a source of truth. An entry counts only if its checksum matches both its own
bytes and the key asked for, and any failure to read or write one is a miss.
"""

from __future__ import annotations

import os
import time
from functools import cache

from xxhash import xxh3_128_hexdigest

from loopstate.model.clock import DAY
from loopstate.model.record import decode, encode
from loopstate.system import files
from loopstate.system.startup import ON_WINDOWS, TYPE_CHECKING
from loopstate.version import __version__

if TYPE_CHECKING:
    from typing import Any

_UNUSED_FOR = 30 * DAY
# Folders of the package on which no cached value rests.
_MAKE_NO_ENTRY = ("__pycache__", "templates", "cli", "setup", "rules", "work", "runner")


def digest(data: bytes | str) -> str:
    return xxh3_128_hexdigest(
        data if isinstance(data, bytes) else data.encode(errors="surrogatepass")
    )


class Cache:
    def __init__(self, root: str) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._home = os.path.join(home, "loopstate")
        self._folder = os.path.join(self._home, digest(root))
        self._on = os.path.isabs(home) and not os.environ.get("LOOPSTATE_NO_CACHE")
        if ON_WINDOWS:  # some entries rest on a file's ctime, which there is when it was made
            self._on = False

    def load(self, name: str, key: str) -> Any:
        if not self._on:
            return None
        try:
            with open(f"{self._folder}/{digest(name)}", "rb", buffering=0) as file:
                checksum, _, body = file.read().partition(b"\n")
        except OSError:
            return None
        if checksum != _checksum(key, body):
            return None
        try:
            return decode(body)
        except (KeyError, TypeError, ValueError):  # the records were edited in a source checkout
            return None

    def save(self, name: str, key: str, value: object) -> None:
        if not self._on:
            return
        body = encode(value).encode()
        try:
            if not os.path.isdir(self._folder):
                os.makedirs(self._folder, mode=0o700, exist_ok=True)
                self._evict()
            # No temporary file is needed: a reader that meets half an entry has a miss.
            files.overwrite(f"{self._folder}/{digest(name)}", _checksum(key, body) + b"\n" + body)
        except OSError:
            pass

    def _evict(self) -> None:
        for entry in os.scandir(self._home):
            if entry.stat().st_mtime < time.time() - _UNUSED_FOR:
                import shutil

                shutil.rmtree(entry.path, ignore_errors=True)


def _checksum(key: str, body: bytes) -> bytes:
    return digest(_build() + key + digest(body)).encode()


@cache
def _build() -> str:
    """Identify this copy of the code. An edit or a reinstall changes no version number."""
    package = os.path.dirname(os.path.dirname(__file__))
    if os.path.basename(os.path.dirname(package)) == "site-packages":  # it changes only as a whole
        return f"{__version__} {package} {os.stat(__file__).st_ctime_ns} "
    folders = [package]
    edits = []
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.is_file():
                edits.append(entry.stat().st_mtime_ns)
            elif entry.name not in _MAKE_NO_ENTRY:
                folders.append(entry.path)
    return f"{__version__} {sum(edits)} "
