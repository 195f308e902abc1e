"""Trying something again and again, for a while."""

from __future__ import annotations

import time
from collections.abc import Iterator


def tries(patience: float, pause: float) -> Iterator[None]:
    """Yield at once, and again after each pause until the patience, in seconds, has run out.

    for _ in tries(patience=5, pause=0.1):
        if it_works():
            return
    raise GaveUp
    """
    deadline = time.monotonic() + patience
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        yield
