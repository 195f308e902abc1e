"""A copy of the situation whose clock can be put forward. `plan` and `status` look ahead in it."""

from __future__ import annotations

import heapq
import math

from loopstate.decide import budget
from loopstate.decide.situation import LogEntry, Refusal, Situation
from loopstate.model import clock
from loopstate.model.caps import Period
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.reasons import traits
from loopstate.model.record import decode, encode
from loopstate.model.runs import Result
from loopstate.model.spend import Spend
from loopstate.model.terms import Reason, TokenSource
from loopstate.repository.draft import Draft


class Future(Draft):
    def __init__(self, present: Situation) -> None:
        vars(self).update(vars(present))
        self.ledger = decode(encode(present.ledger))
        self.history = decode(encode(present.history))
        self.new_entries = list(present.new_entries)
        self.elsewhere = present.elsewhere.but(logged=dict(present.elsewhere.logged))
        self._present = present.now
        # Settling looks at every lease, so it is done only when a real one can have run out.
        self._lapses: list[float] = []
        for claim in (*self.ledger.leases, *self.ledger.waits):
            if claim.expires:
                self._lapses += [claim.expires, claim.expires + self.skew]
        self._lapses += [pause.until for pause in self.ledger.pauses if pause.until]
        self._lapses.sort(reverse=True)

    def when(self, at: float) -> str:
        """Spell a time as seen from the real present, where the message's reader is."""
        return clock.moment(at, self._present, self.tz)

    def advance(self, to: float) -> None:
        self.now = to
        if to >= self.history.day_end:
            self._start_new_day()
        if self._lapses and self._lapses[-1] <= to:
            self._lapses = [at for at in self._lapses if at > to]
            self.settle()

    def log(self, entry: LogEntry) -> None:
        super().log(entry)
        run, logged = entry.run, self.elsewhere.logged
        for cap in self.machine.settings.caps if run.started else ():
            key = cap.key_at(run.at, self.machine.tz)
            spent = budget.in_unit(self, cap.unit, Spend.of(run), run.loop)
            logged[key] = logged.get(key, 0) + spent

    def end_well(self, lease: Lease) -> None:
        """End a run now, as a success that spent what it had reserved."""
        result = Result(tokens=lease.reserved, token_source=TokenSource.ESTIMATE)
        rate = budget.known_rate(self, lease.holder)
        if rate:  # or the loop's rate would be forgotten once its real runs are no longer recent
            result.cost = lease.reserved * rate
        self.end(lease, result)

    def may_end_at(self, loop: Loop, refusal: Refusal) -> float | None:
        """Find the next time at which the clock alone may end a refusal, if there is one."""
        if refusal.retry_at and not traits(refusal.reason).is_ended_by_others:
            return refusal.retry_at
        if refusal.reason == Reason.REPORT_ONLY and not loop.only_reports:
            return self.history.day_end
        if refusal.trip and refusal.trip.target:  # an attempt counts for a day
            attempts = self.history.attempts_at(self.links.names(refusal.trip.target))
            return self._soonest([attempt.end + clock.DAY for attempt in attempts])
        return self.next_expiry(refusal.blocked_by)

    def next_expiry(self, holders: list[str]) -> float | None:
        """Find when a lease, a lock or a place in line of one of these holders next runs out."""
        times = []
        for claim in (*self.ledger.leases, *self.ledger.waits, *self.npm_claims):
            if claim.expires and claim.holder in holders:
                times += [claim.expires, claim.expires + self.skew]
        return self._soonest(times)

    def _soonest(self, times: list[float]) -> float | None:
        return min((at for at in times if at > self.now), default=None)

    def _start_new_day(self) -> None:
        """Begin a day with nothing spent. Old attempts go, so that a long plan stays fast."""
        start, end = Period.DAY.bounds(self.now, self.tz)
        self.history = self.history.on_a_later_day(start, end)
        self.elsewhere.reserved = {}
        too_old = start - clock.DAY - self.policy.branch_cooldown
        for attempts in self.history.attempts.values():
            for key, attempt in list(attempts.items()):
                if attempt.end < too_old:
                    del attempts[key]


class Agenda:
    """A queue of numbers, in the order of their times.

    Each number has one time. The soonest comes first, and of equals the lowest number.
    """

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
        """Return the soonest time, or infinity if the agenda is empty."""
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
