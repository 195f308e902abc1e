"""The coming schedule, simulated through the scheduler's and the gate's own rules."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from loopstate.decide import budget, scheduling, table
from loopstate.decide.situation import Situation
from loopstate.model import clock
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.names import PATTERNS
from loopstate.model.policy import Loop
from loopstate.model.runs import Result
from loopstate.model.terms import Mode, TokenSource, Verdict
from loopstate.read.values.cron import find_cron
from loopstate.repository.draft import Draft

MAX_EVENTS = 500_000
ALL_LOOPS = "all loops"


@dataclass
class Event:
    at: float
    loop: str
    decision: str
    reason: str
    mode: str = Mode.ACT
    tokens: int | None = None


@dataclass
class Forecast:
    tokens: int | None  # for each run
    duration: float
    basis: str


@dataclass
class Plan:
    start: float
    end: float
    forecasts: dict[str, Forecast]
    events: list[Event] = field(default_factory=list)
    peaks: dict[str, int] = field(default_factory=dict)  # the most tokens in any one day
    runs_out: dict[str, float] = field(default_factory=dict)  # when each cap is first used up


def forecast(s: Situation, loop: Loop) -> Forecast:
    past = s.history.past(loop.id, s.now)
    durations = [
        run.duration
        for run in past
        if run.duration is not None and run.token_source != TokenSource.ESTIMATE
    ]
    period = loop.cadence.every if loop.cadence else clock.DAY
    duration = sum(durations) / len(durations) if durations else min(clock.MINUTE, period / 2)
    if (usual := budget.usual_tokens(s, loop)) is not None:
        return Forecast(usual, duration, "history")
    if loop.id not in PATTERNS:
        return Forecast(None, duration, "unknown")
    # A loop that looks every few minutes mostly finds nothing; a rarer one has something to report.
    idle, report = PATTERNS[loop.id].no_op_tokens, PATTERNS[loop.id].report_tokens
    return Forecast(idle if period < 6 * clock.HOUR else report, duration, "standard")


def simulate(s: Draft, end: float) -> Plan:
    """Changes `s`. Files stay as they are now: a red main stays red."""
    loops = [loop for loop in s.policy.by_priority() if loop.cadence]
    if sum((end - s.now) / loop.cadence.every for loop in loops if loop.cadence) > MAX_EVENTS:
        raise LoopstateError(f"that is over {MAX_EVENTS:,} slots; plan a shorter period")
    plan = Plan(s.now, end, {loop.id: forecast(s, loop) for loop in loops})
    ends: dict[str, float] = {}
    upcoming = dict.fromkeys(plan.forecasts, s.now)  # when each loop is next worth asking
    for loop in loops:
        s.see(loop)
        _note_spend(s, loop, plan)
    while s.now < end:
        for id in [id for id, at in ends.items() if at <= s.now]:
            if lease := s.ledger.run_of(id):
                s.end(
                    lease,
                    Result(tokens=lease.reserved, token_source=TokenSource.ESTIMATE),
                    ends[id],
                )
            del ends[id]
        s.settle()
        for loop in loops:
            if upcoming[loop.id] <= s.now and loop.cadence:
                granted = scheduling.is_due(s, loop) and _ask(s, loop, plan)
                if granted:
                    ends[loop.id] = s.now + max(1, plan.forecasts[loop.id].duration)
                if granted or not scheduling.is_due(s, loop):
                    retry = s.ledger.ticks[loop.id].retry_at or 0
                    upcoming[loop.id] = (
                        retry if retry > s.now else loop.cadence.following(s.now, s.tz) or end
                    )
        s.new_entries.clear()
        waiting = [loop for loop in loops if upcoming[loop.id] <= s.now]
        _advance(
            s,
            min(
                scheduling.next_event(s, waiting),
                *ends.values(),
                *(at for at in upcoming.values() if at > s.now),
                end,
            ),
        )
    return plan


def _ask(s: Draft, loop: Loop, plan: Plan) -> bool:
    request, expected = scheduling.request_for(loop), plan.forecasts[loop.id]
    if refusal := table.decide(s, loop, request):
        if s.note_refusal(loop, refusal):
            plan.events.append(Event(s.now, loop.id, refusal.verdict, refusal.reason))
        return False
    request.tokens, request.ttl = expected.tokens or 0, expected.duration + clock.HOUR
    lease = s.grant(loop, request, f"plan-{len(plan.events)}")
    plan.events.append(Event(s.now, loop.id, Verdict.RUN, "ok", lease.mode, expected.tokens))
    _note_spend(s, loop, plan)
    return True


def _note_spend(s: Situation, loop: Loop, plan: Plan) -> None:
    for id, cap in ((loop.id, loop.daily_tokens), (None, s.policy.aggregate)):
        name, spent = id or ALL_LOOPS, budget.spent(s, id)
        plan.peaks[name] = max(plan.peaks.get(name, 0), spent)
        if cap is not None and spent >= cap:
            plan.runs_out.setdefault(name, s.now)


def _advance(s: Situation, to: float) -> None:
    s.now = to
    if to >= s.history.day_end:
        start = clock.day_start(to, s.tz)
        s.history = History(
            start,
            clock.day_start(to, s.tz, 1),
            start - clock.DAY,
            s.history.keep,
            recent=s.history.recent,
            attempts=s.history.attempts,
        )
        for attempts in s.history.attempts.values():
            for key in [
                key
                for key, attempt in attempts.items()
                if attempt.end < start - clock.DAY - s.policy.branch_cooldown
            ]:
                del attempts[key]


def shifted(loop: Loop, minutes: int) -> str:
    """The loop's cadence as its author wrote it, starting some minutes later or earlier."""
    assert loop.cadence
    text, cadence = loop.cadence_text, loop.cadence
    starts = [(at // clock.MINUTE + minutes) for at in cadence.times or [cadence.phase]]
    if cron := find_cron(text):
        later = ",".join(map(str, sorted({start % 60 for start in starts})))
        return " ".join([later, *cron.split()[1:]])
    if cadence.timed:
        if not re.search(r"\d:\d\d", text):
            text = re.sub(r"(?i)(\d) ?([ap]m)", r"\1:00\2", text)
        return re.sub(
            r"(\d\d?):(\d\d)",
            lambda m: "{:02}:{:02}".format(
                *divmod((int(m[1]) * 60 + int(m[2]) + minutes) % 1440, 60)
            ),
            text,
        )
    period, bracket, conditions = re.sub(r" (?:at )?:\d\d", "", text).partition(" (")
    return f"{period} at :{starts[0] % 60:02}{bracket}{conditions}"
