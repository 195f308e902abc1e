"""The time at which a call acts."""

from __future__ import annotations

import time

_SLACK = 30  # seconds, as between machines


class Clock:
    """The real time, or the time that `--now` gives. That one stands still until `start`."""

    def __init__(self, fixed: float | None = None) -> None:
        self._fixed = fixed
        self._started: float | None = None
        self.pretends = fixed is not None

    def start(self) -> None:
        """Let a pretended time pass, for a call that waits or runs a command."""
        if self._started is None:
            self._started = time.monotonic()

    @property
    def is_ahead(self) -> bool:
        """Whether the pretended time has not come yet."""
        return self._fixed is not None and self._fixed > time.time() + _SLACK

    def stop_pretending(self) -> None:
        self._fixed = None
        self.pretends = False

    def __call__(self) -> float:
        if self._fixed is None:
            return round(time.time(), 3)
        if self._started is None:
            return round(self._fixed, 3)
        return round(self._fixed + time.monotonic() - self._started, 3)
