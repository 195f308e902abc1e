"""Pauses that the ledger has not had yet: one file each, which needs no lock, ledger or remote."""

from __future__ import annotations

import os

from loopstate.model.ledger import HeldPause
from loopstate.model.notes import EVERY_LOOP
from loopstate.store import codec
from loopstate.system import files


class NewPauses:
    def __init__(self, state_dir: str) -> None:
        self._state_dir = state_dir
        self._folder = f"{state_dir}/pauses"

    def add(self, pause: HeldPause) -> None:
        files.make_private_folder(self._state_dir)
        text = codec.dumps(pause)
        files.splice(f"{self._folder}/{pause.id}", lambda _: text.encode())

    def all(self) -> list[HeldPause]:
        if not os.path.isdir(self._folder):
            return []
        found = []
        for name in sorted(os.listdir(self._folder)):
            data = files.read_bytes(f"{self._folder}/{name}")
            if data is not None and not name.startswith("."):
                found.append(_parsed(name, data))
        return found

    def remove(self, pauses: list[HeldPause]) -> None:
        for pause in pauses:
            files.remove(f"{self._folder}/{pause.id}")


def _parsed(name: str, data: bytes) -> HeldPause:
    """Someone meant to pause something, so a damaged file stops every loop."""
    try:
        pause = codec.loads(data)
    except ValueError:
        pause = None
    return pause if isinstance(pause, HeldPause) else HeldPause(name, EVERY_LOOP)
