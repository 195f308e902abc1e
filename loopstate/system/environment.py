"""Set this process's variables for the length of a block."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator

_lock = threading.Lock()
_open_blocks: list[dict[str, str]] = []
_originals: dict[str, str | None] = {}


@contextlib.contextmanager
def having(variables: dict[str, str]) -> Iterator[None]:
    """Set environment variables for the length of a block.

    Threads' blocks may end in any order. The newest that is still open decides.
    """
    with _lock:
        for name in variables:
            _originals.setdefault(name, os.environ.get(name))
        _open_blocks.append(variables)
        os.environ.update(variables)
    try:
        yield
    finally:
        with _lock:
            _open_blocks.remove(variables)
            _restore()


def _restore() -> None:
    values = dict(_originals)
    for block in _open_blocks:
        values.update(block)
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    if not _open_blocks:
        _originals.clear()
