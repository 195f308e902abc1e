"""Run the clock forward, and put each slot through the scheduler's and the gate's own rules."""

from __future__ import annotations

from loopstate.decide import budget, caps, scheduling, table
from loopstate.decide.situation import Situation
from loopstate.model import clock
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.names import PATTERNS
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.results import Instant
from loopstate.model.runs import Result
from loopstate.model.terms import Mode, Reason, TokenSource, Verdict
from loopstate.model.word import Word
from loopstate.repository.draft import Draft

MAX_EVENTS = 500_000
ALL_LOOPS = "all loops"
_RARE = 6 * clock.HOUR


class PlannedEvent(Record):
    at: Instant
    loop: str
    decision: Verdict
    reason: Reason
    mode: Mode = Mode.ACT
    tokens: int | None = None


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
    assert loop.cadence
    period = loop.cadence.every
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


def _usual_duration(situation: Situation, loop: Loop, period: int) -> float:
    measured = []
    for run in situation.history.served(loop.id, situation.now):
        if run.duration is not None and run.token_source != TokenSource.ESTIMATE:
            measured.append(run.duration)
    if not measured:
        return min(clock.MINUTE, period / 2)
    return sum(measured) / len(measured)


def simulate(draft: Draft, end: float) -> Simulation:
    """It changes the draft. The files stay as they are now: a red main stays red."""
    simulation = Simulation(draft, end)
    while draft.now < end:
        simulation.step()
    return simulation


class Simulation:
    def __init__(self, draft: Draft, end: float) -> None:
        self._draft = draft
        self._end = end
        self._loops = [loop for loop in draft.policy.by_priority() if loop.cadence]
        self._require_few_slots()
        self._next_ask = {loop.id: draft.now for loop in self._loops}
        self._run_ends: dict[str, float] = {}  # for the loops that are running
        self.forecasts = {loop.id: forecast(draft, loop) for loop in self._loops}
        self.events: list[PlannedEvent] = []
        # These two are by loop, and for ALL_LOOPS.
        self.peaks: dict[str, int] = {}  # the most tokens in any one day
        self.runs_out: dict[str, float] = {}  # when the cap is first used up
        for loop in self._loops:
            draft.see(loop)
            self._note_spend(loop)

    def _require_few_slots(self) -> None:
        length = self._end - self._draft.now
        slots = sum(length / loop.cadence.every for loop in self._loops if loop.cadence)
        if slots > MAX_EVENTS:
            raise LoopstateError(f"that is over {MAX_EVENTS:,} slots; plan a shorter period")

    def step(self) -> None:
        """Do all that happens now, and go on to the next instant at which something can."""
        draft = self._draft
        self._end_runs()
        draft.settle()
        for loop in self._loops:
            if self._next_ask[loop.id] <= draft.now:
                self._serve(loop)
        draft.new_entries.clear()
        draft.now = self._next_instant()
        if draft.now >= draft.history.day_end:
            _start_new_day(draft)

    def _end_runs(self) -> None:
        for loop, at in list(self._run_ends.items()):
            if at > self._draft.now:
                continue
            del self._run_ends[loop]
            lease = self._draft.ledger.run_of(loop)
            if lease:
                result = Result(tokens=lease.reserved, token_source=TokenSource.ESTIMATE)
                self._draft.end(lease, result, at)

    def _serve(self, loop: Loop) -> None:
        assert loop.cadence
        draft = self._draft
        if scheduling.is_due(draft, loop):
            granted = self._ask(loop)
            if not granted and scheduling.is_due(draft, loop):
                return  # it asks again at each step
        retry_at = draft.ledger.ticks[loop.id].retry_at
        if retry_at and retry_at > draft.now:
            self._next_ask[loop.id] = retry_at
        else:
            self._next_ask[loop.id] = loop.cadence.following(draft.now, draft.tz) or self._end

    def _ask(self, loop: Loop) -> bool:
        """Returns whether the loop got its run."""
        draft = self._draft
        now = Instant(draft.now)
        request = scheduling.request_for(loop, checkout="the root")
        refusal = table.decide(draft, loop, request)
        if refusal:
            is_news = draft.note_refusal(loop, refusal)
            if is_news:
                self.events.append(PlannedEvent(now, loop.id, refusal.verdict, refusal.reason))
            return False
        if scheduling.occupant(draft, loop, request):
            return False
        expected = self.forecasts[loop.id]
        request.tokens = expected.tokens or 0
        request.ttl = expected.duration + clock.HOUR  # so that the lease outlasts the run
        lease = draft.grant(loop, request, f"plan-{len(self.events)}")
        self.events.append(
            PlannedEvent(now, loop.id, Verdict.RUN, Reason.OK, lease.mode, expected.tokens)
        )
        self._run_ends[loop.id] = draft.now + max(1, expected.duration)
        self._note_spend(loop)
        return True

    def _note_spend(self, loop: Loop) -> None:
        draft = self._draft
        spent = {loop.id: budget.spent(draft, loop.id), ALL_LOOPS: budget.spent(draft)}
        for name, tokens in spent.items():
            self.peaks[name] = max(self.peaks.get(name, 0), tokens)
        for cap in caps.token_caps(draft.policy, loop):
            name = cap.loop or ALL_LOOPS
            if cap.is_used_up(spent[name]):
                self.runs_out.setdefault(name, draft.now)

    def _next_instant(self) -> float:
        now = self._draft.now
        waiting = [loop for loop in self._loops if self._next_ask[loop.id] <= now]
        asks = [at for at in self._next_ask.values() if at > now]
        by_the_clock = scheduling.next_event(self._draft, waiting)
        return min(by_the_clock, *self._run_ends.values(), *asks, self._end)


def _start_new_day(situation: Situation) -> None:
    """The spend starts again at nothing. Old attempts go, so that a long plan stays fast."""
    old = situation.history
    start = clock.day_start(situation.now, situation.tz)
    situation.history = History(
        day_start=start,
        day_end=clock.day_start(situation.now, situation.tz, days_later=1),
        attempts_since=start - clock.DAY,
        keep=old.keep,
        recent=old.recent,
        attempts=old.attempts,
    )
    too_old = start - clock.DAY - situation.policy.branch_cooldown
    for attempts in situation.history.attempts.values():
        for key, attempt in list(attempts.items()):
            if attempt.end < too_old:
                del attempts[key]
