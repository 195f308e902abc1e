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
        text = codec.dumps(pause)
        try:
            files.make_private_folder(self._state_dir)
            files.make_folder(self._folder, inside=self._state_dir)
            files.splice(f"{self._folder}/{pause.id}", lambda _: text.encode())
        except OSError:  # on a full disk, the name of an empty file must say it all
            files.create_empty(self._empty_file(pause))

    def _empty_file(self, pause: HeldPause) -> str:
        times = f"{round(pause.made_at * 1000)} {round((pause.until or 0) * 1000)}"
        return f"{self._state_dir}/pause {pause.id} {times} {pause.loop.encode().hex()}"

    def all(self) -> list[HeldPause]:
        found = [_from_name(name) for name in _names(self._state_dir) if name.startswith("pause ")]
        for name in _names(self._folder):
            data = files.read_bytes(f"{self._folder}/{name}")
            if data is not None and not name.startswith("."):
                found.append(_parsed(name, data))
        return found

    def remove(self, pauses: list[HeldPause]) -> None:
        for pause in pauses:
            files.remove(f"{self._folder}/{pause.id}")
            files.remove(self._empty_file(pause))


def _names(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def _from_name(name: str) -> HeldPause:
    _, id, made_at, until, loop_in_hex = name.split(" ")
    loop = bytes.fromhex(loop_in_hex).decode()
    return HeldPause(id, loop, int(made_at) / 1000, until=int(until) / 1000 or None)


def _parsed(name: str, data: bytes) -> HeldPause:
    """Read a pause's file. Someone meant to pause something, so a damaged file stops every loop."""
    try:
        pause = codec.loads(data)
    except ValueError:
        pause = None
    return pause if isinstance(pause, HeldPause) else HeldPause(name, EVERY_LOOP)
