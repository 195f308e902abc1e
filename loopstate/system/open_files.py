"""How many runs this process has the open files for."""

from __future__ import annotations

import sys

_WANTED = 10240  # macOS allows no more
_FOR_THE_SCHEDULER = 32
_FOR_A_RUN = 16  # its pipes, locks and kept output, and a call of git or a look at the ledger


def make_room_for_runs() -> int:
    """Raise the limit on open files as far as is allowed, and say how many runs fit under it."""
    if sys.platform == "win32":
        return 1
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = _WANTED if hard == resource.RLIM_INFINITY else min(_WANTED, hard)
    if 0 <= soft < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return max(1, (limit - _FOR_THE_SCHEDULER) // _FOR_A_RUN)
