"""How long an agent has had nothing left to do, by its own output."""

from __future__ import annotations

import time

from loopstate.agents.readings import Activity


class Idleness:
    def __init__(self) -> None:
        self._at_work = {Activity().worker}
        self._since: float | None = None

    def take(self, activity: Activity) -> None:
        if activity.is_at_work:
            self._at_work.add(activity.worker)
        else:
            self._at_work.discard(activity.worker)
        if self._at_work:
            self._since = None
        elif self._since is None:
            self._since = time.monotonic()

    @property
    def seconds(self) -> float:
        """The time since it gave its final result and its last subagent ended, or else 0."""
        since = self._since  # another thread may be reading the output
        return 0 if since is None else time.monotonic() - since
