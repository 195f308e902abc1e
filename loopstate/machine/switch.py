"""The pause of all listed repositories. It is one file, so it needs no lock and no ledger."""

from __future__ import annotations

import contextlib
import os

from loopstate.machine import folders
from loopstate.model.machine import MachinePause
from loopstate.model.record import decode, encode
from loopstate.system import files


def path() -> str:
    return f"{folders.state()}/paused"


def pause_at(now: float) -> MachinePause | None:
    """Return the pause that is in force. A file that cannot be read is one with no end."""
    if not os.path.lexists(path()):
        return None
    try:
        pause: MachinePause = decode(files.read_bytes(path()) or b"")
        return None if pause.until and pause.until <= now else pause
    except (OSError, AttributeError, KeyError, TypeError, ValueError):
        return MachinePause()


def turn_on(pause: MachinePause) -> None:
    folders.made_state()
    with contextlib.suppress(FileExistsError):
        files.create_empty(path())  # which a full disk allows
    try:
        files.replace(path(), encode(pause).encode())
    except OSError:
        os.truncate(path(), 0)  # an earlier pause's end must not be this one's


def turn_off() -> None:
    files.remove(path())
