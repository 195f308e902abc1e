"""Locks between processes of one machine. The kernel frees them when their holder dies."""

from __future__ import annotations

import fcntl
import os
import time
from contextlib import suppress

from loopstate.model.errors import LoopstateError

PATIENCE = 120


class Flock:
    def __init__(self, state_dir: str, name: str) -> None:
        self._state_dir, self.path = state_dir, f"{state_dir}/{name}"
        self.fd: int | None = None

    def acquire(self, patience: float = 0) -> bool:
        if not os.path.exists(f"{self._state_dir}/.gitignore"):
            os.makedirs(self._state_dir, exist_ok=True)
            with open(f"{self._state_dir}/.gitignore", "w") as file:
                file.write("*\n")
        fd, deadline = (
            os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666),
            time.monotonic() + patience,
        )
        # Polling, because a blocked flock cannot time out behind a holder that is suspended.
        while True:
            try:
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    os.close(fd)
                    return False
                time.sleep(0.002)
            else:
                self.fd = fd
                return True

    def release(self) -> None:
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.path)
        self.release()

    def abandoned(self) -> bool:
        """Whether the lock's file exists here and its holder is gone."""
        try:
            with open(self.path) as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, FileNotFoundError):
            return False
        return True

    def __enter__(self) -> None:
        if not self.acquire(PATIENCE):
            raise LoopstateError(
                f"another loopstate has held {self.path} for {PATIENCE} s. "
                "Resume or end that process."
            )

    def __exit__(self, *_: object) -> None:
        self.release()
