"""Run the clock forward, and put each slot through the scheduler's and the gate's own rules."""

from __future__ import annotations

from loopstate.decide import budget, room, scheduling, table
from loopstate.decide.situation import Request, Situation
from loopstate.model import clock
from loopstate.model.caps import Cap, Period, Unit
from loopstate.model.errors import LoopstateError
from loopstate.model.names import PATTERNS
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.results import Instant
from loopstate.model.terms import Mode, Reason, TokenSource, Verdict
from loopstate.model.word import Word
from loopstate.runner.future import Agenda, Future

MAX_EVENTS = 500_000
ALL_LOOPS = "all loops"
_RARE = 6 * clock.HOUR
_CHECKOUT = "the root"


class PlannedEvent(Record):
    at: Instant
    loop: str
    decision: Verdict
    reason: Reason
    mode: Mode = Mode.ACT
    tokens: int | None = None


class PlannedCap(Record):
    loop: str | None  # None for one that all loops share
    unit: Unit
    period: Period
    limit: float
    peak: float = 0  # the most that any one period uses
    runs_out_at: Instant | None = None  # when it is first used up


class Basis(Word):
    """What a forecast of tokens goes by."""

    HISTORY = "history"
    STANDARD = "standard"  # the usual figure for a loop of that pattern
    UNKNOWN = "unknown"


class Forecast(Record):
    """What each run of a loop is expected to take."""

    tokens: int | None
    duration: float
    basis: Basis


def forecast(situation: Situation, loop: Loop) -> Forecast:
    period = _period(situation, loop)
    duration = _usual_duration(situation, loop, period)
    usual = budget.usual_tokens(situation, loop)
    if usual is not None:
        return Forecast(usual, duration, Basis.HISTORY)
    pattern = PATTERNS.get(loop.id)
    if not pattern:
        return Forecast(None, duration, Basis.UNKNOWN)
    # A loop that looks every few minutes mostly finds nothing; a rarer one has something to report.
    if period < _RARE:
        return Forecast(pattern.no_op_tokens, duration, Basis.STANDARD)
    return Forecast(pattern.report_tokens, duration, Basis.STANDARD)


def _period(situation: Situation, loop: Loop) -> int:
    """Find the usual time between a loop's runs. With no cadence, the slowest before it sets it."""
    periods = []
    loops = [loop]
    for each in loops:
        if each.cadence:
            periods.append(each.cadence.every)
            continue
        earlier = [situation.policy.loops.get(name) for name in each.after]
        loops += [other for other in earlier if other and other not in loops]
    return max(periods, default=int(clock.DAY))


def _usual_duration(situation: Situation, loop: Loop, period: int) -> float:
    measured = []
    for run in situation.history.served(loop.id, situation.now):
        if run.duration is not None and run.token_source != TokenSource.ESTIMATE:
            measured.append(run.duration)
    if not measured:
        return min(clock.MINUTE, period / 2)
    return sum(measured) / len(measured)


def _is_planned(loop: Loop) -> bool:
    return bool(loop.cadence) or (loop.only_follows and loop.can_be_started)


def simulate(present: Situation, end: float) -> Simulation:
    """Play the schedule forward until `end`.

    The files stay as they are now: a red main stays red.
    """
    simulation = Simulation(Future(present), end)
    simulation.run()
    return simulation


class Simulation:
    """The schedule, played forward.

    The real scheduler asks about a waiting loop at every pass. Here a loop is asked only when its
    answer can have changed, so that the work grows with the slots and no faster.
    """

    def __init__(self, future: Future, end: float) -> None:
        self._future = future
        self._end = end
        self._loops = [loop for loop in future.policy.by_priority() if _is_planned(loop)]
        self._require_few_slots()
        # A loop is known here by its rank, which is its place in that list.
        self._asks = Agenda()
        self._run_ends = Agenda()
        self._blocked_by: dict[str, set[int]] = {}  # the loops that wait for each holder
        self._awaiting_turn = Agenda()  # all at time 0, so in order of rank
        self._awaiting_room = Agenda()  # the same
        self.forecasts = {loop.id: forecast(future, loop) for loop in self._loops}
        self.events: list[PlannedEvent] = []
        self.peaks: dict[str, int] = {}  # the most tokens in any one day, by loop and for ALL_LOOPS
        self.caps: dict[tuple[str | None, Unit, Period], PlannedCap] = {}
        for rank, loop in enumerate(self._loops):
            future.see(loop)
            self._note_spend(loop)
            self._asks.put(rank, future.now)

    def _require_few_slots(self) -> None:
        length = self._end - self._future.now
        slots = sum(length / _period(self._future, loop) for loop in self._loops)
        if slots > MAX_EVENTS:
            raise LoopstateError(f"that is over {MAX_EVENTS:,} slots; plan a shorter period")

    def run(self) -> None:
        future = self._future
        while True:
            at = min(self._asks.next_time(), self._run_ends.next_time())
            if at >= self._end:
                return
            future.advance(at)
            while self._run_ends.next_time() <= at:
                self._end_run(self._loops[self._run_ends.pop()])
            while self._asks.next_time() <= at:
                self._serve(self._asks.pop())
            future.new_entries.clear()

    def _end_run(self, loop: Loop) -> None:
        lease = self._future.ledger.run_of(loop.id)
        if lease:
            self._future.end_well(lease)
            self._wake_those_behind(loop)
            self._offer_the_checkout()
            self._offer_room()

    def _wake_those_behind(self, loop: Loop) -> None:
        for rank in self._blocked_by.pop(loop.id, ()):
            self._asks.put(rank, self._future.now)

    def _offer_the_checkout(self) -> None:
        """Offer a free checkout to the first in line.

        If that one leaves it free, `_serve` offers it to the next.
        """
        if self._awaiting_turn and not scheduling.loop_in(self._future, _CHECKOUT):
            self._asks.put(self._awaiting_turn.pop(), self._future.now)

    def _offer_room(self) -> None:
        if self._awaiting_room and self._has_room():
            self._asks.put(self._awaiting_room.pop(), self._future.now)

    def _has_room(self) -> bool:
        """Say whether the repository's own `max_running` allows another run."""
        loops = self._future.policy.loops
        holders = [loops.get(lease.holder) for lease in self._future.ledger.runs]
        running = sum(1 for loop in holders if loop and loop.can_be_started)
        return room.in_the_repository(self._future, running) > 0

    def _serve(self, rank: int) -> None:
        future = self._future
        loop = self._loops[rank]
        self._awaiting_turn.drop(rank)
        self._awaiting_room.drop(rank)
        times = [self._end]
        if loop.cadence:
            times.append(loop.cadence.following(future.now, future.tz) or self._end)
        else:
            for name in (loop.id, *loop.after):
                self._blocked_by.setdefault(name, set()).add(rank)
        if scheduling.is_due(future, loop):
            changes_at = self._ask(rank)
            if changes_at:
                times.append(changes_at)
        self._asks.put(rank, scheduling.awaited_retry(future, loop) or min(times))
        self._offer_the_checkout()
        self._offer_room()

    def _ask(self, rank: int) -> float | None:
        """Ask the gate about a loop, and start it if it may run.

        If it must wait, return when the clock alone may end that.
        """
        future = self._future
        loop = self._loops[rank]
        request = scheduling.request_for(loop, _CHECKOUT)
        refusal = table.decide(future, loop, request)
        if refusal:
            if future.note_refusal(loop, refusal):
                now = Instant(future.now)
                self.events.append(PlannedEvent(now, loop.id, refusal.verdict, refusal.reason))
            for holder in refusal.blocked_by:
                self._blocked_by.setdefault(holder, set()).add(rank)
            return future.may_end_at(loop, refusal)
        occupant = scheduling.occupant(future, loop, request)
        if occupant:
            self._awaiting_turn.put(rank, 0)
            return future.next_expiry([occupant])
        if loop.can_be_started and not self._has_room():
            self._awaiting_room.put(rank, 0)
            return future.next_expiry(list(future.policy.loops))
        self._start(rank, request)
        return None

    def _start(self, rank: int, request: Request) -> None:
        future = self._future
        loop = self._loops[rank]
        expected = self.forecasts[loop.id]
        request.tokens = expected.tokens or 0
        request.ttl = expected.duration + clock.HOUR  # so that the lease outlasts the run
        lease = future.grant(loop, request, f"plan-{len(self.events)}")
        now = Instant(future.now)
        self.events.append(
            PlannedEvent(now, loop.id, Verdict.RUN, Reason.OK, lease.mode, expected.tokens)
        )
        self._run_ends.put(rank, future.now + max(1, expected.duration))
        self._note_spend(loop)
        self._wake_those_behind(loop)  # it has given up its place in line

    def _note_spend(self, loop: Loop) -> None:
        future = self._future
        for name, owner in ((loop.id, loop.id), (ALL_LOOPS, None)):
            today = budget.used(future, Cap(owner, Unit.TOKENS, Period.DAY, 0, None))
            self.peaks[name] = max(self.peaks.get(name, 0), int(today))
        for cap in budget.caps_on(future, loop):
            if cap.period == Period.RUN or cap.is_the_machines:
                continue
            key = (cap.loop, cap.unit, cap.period)
            if key not in self.caps:
                self.caps[key] = PlannedCap(cap.loop, cap.unit, cap.period, cap.limit)
            planned = self.caps[key]
            planned.peak = max(planned.peak, budget.used(future, cap))
            if planned.peak >= cap.limit and not planned.runs_out_at:
                planned.runs_out_at = Instant(future.now)

    def tokens_run_out(self, loop: str | None) -> Instant | None:
        """Say when the daily tokens of a loop, or of all loops, are first used up."""
        planned = self.caps.get((loop, Unit.TOKENS, Period.DAY))
        return planned.runs_out_at if planned else None
