"""When each of some numbered things is next to be looked at."""

from __future__ import annotations

import heapq
import math


class Agenda:
    """Each number has one time. The soonest comes first, and of equals the lowest number."""

    def __init__(self) -> None:
        self._times: dict[int, float] = {}
        self._heap: list[tuple[float, int]] = []  # it also has entries that no longer count

    def __bool__(self) -> bool:
        return bool(self._times)

    def put(self, number: int, at: float) -> None:
        self._times[number] = at
        heapq.heappush(self._heap, (at, number))

    def drop(self, number: int) -> None:
        self._times.pop(number, None)

    def next_time(self) -> float:
        """Infinity, if the agenda is empty."""
        while self._heap:
            at, number = self._heap[0]
            if self._times.get(number) == at:
                return at
            heapq.heappop(self._heap)
        return math.inf

    def pop(self) -> int:
        self.next_time()
        _, number = heapq.heappop(self._heap)
        del self._times[number]
        return number
