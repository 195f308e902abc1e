"""The coming schedule: its runs and refusals, its cost, and the starts that clash."""

from __future__ import annotations

import re
from collections import Counter
from datetime import tzinfo

from loopstate.decide import starts
from loopstate.model.cadence import Cadence
from loopstate.model.clock import DAY, MINUTE
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import Record
from loopstate.model.results import Instant
from loopstate.model.terms import Verdict
from loopstate.read.values.cron import find_cron
from loopstate.read.values.schedule import read_schedule
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.runner.simulation import (
    ALL_LOOPS,
    Basis,
    PlannedCap,
    PlannedEvent,
    Simulation,
    simulate,
)

_MAX_CLASH_DAYS = 8  # a whole week, from any time of day

_MINUTES_IN_DAY = 24 * 60
# Neither end of a range of hours, nor a zone's offset.
_LONE_TIME = r"(?<![\d+−–-])(?P<hour>\d\d?):(?P<minute>\d\d)(?! ?[–-] ?\d)"


class PlannedLoop(Record):
    id: str
    runs: int
    skips: int
    defers: int
    tokens_per_run: int | None
    basis: Basis
    peak_daily_tokens: int | None
    daily_tokens: int | None
    runs_out_at: Instant | None
    at_most: bool  # it has a `when`, and is planned as if every slot had work


class PlannedClash(Record):
    loops: list[str]
    at: Instant


class Stagger(Record):
    """A cadence that would give a loop minutes of its own."""

    loop: str
    delay_minutes: int
    cadence: str


class Plan(Record):
    NOT_IN_JSON = ("tz",)

    from_: Instant
    until: Instant
    loops: list[PlannedLoop]
    peak_daily_tokens: int
    daily_tokens: int | None
    runs_out_at: Instant | None
    caps: list[PlannedCap]
    clashes: list[PlannedClash]
    stagger: list[Stagger]
    events: list[PlannedEvent]
    tz: tzinfo


def plan(repo: Repository, seconds: float) -> Plan:
    repo.require_sound_files()
    policy = repo.policy
    present = views.current(repo)
    start = present.now
    end = start + seconds
    simulation = simulate(present, end)
    return Plan(
        from_=Instant(start),
        until=Instant(end),
        loops=_loops(policy, simulation),
        peak_daily_tokens=simulation.peaks.get(ALL_LOOPS, 0),
        daily_tokens=policy.aggregate,
        runs_out_at=simulation.tokens_run_out(None),
        caps=list(simulation.caps.values()),
        clashes=_clashes(policy, start, end),
        stagger=_stagger(policy, start),
        events=simulation.events,
        tz=present.tz,
    )


def _loops(policy: Policy, simulation: Simulation) -> list[PlannedLoop]:
    counts = Counter((event.loop, event.decision) for event in simulation.events)
    loops = []
    for name, forecast in simulation.forecasts.items():
        peak = None
        if forecast.tokens is not None:
            peak = simulation.peaks[name]
        planned = PlannedLoop(
            id=name,
            runs=counts[name, Verdict.RUN],
            skips=counts[name, Verdict.SKIP],
            defers=counts[name, Verdict.DEFER],
            tokens_per_run=forecast.tokens,
            basis=forecast.basis,
            peak_daily_tokens=peak,
            daily_tokens=policy.loops[name].daily_tokens,
            runs_out_at=simulation.tokens_run_out(name),
            at_most=bool(policy.loops[name].when),
        )
        loops.append(planned)
    return loops


def _clashes(policy: Policy, start: float, end: float) -> list[PlannedClash]:
    days = min(_MAX_CLASH_DAYS, int((end - start) // DAY) + 1)
    return [
        PlannedClash([clash.higher.id, clash.lower.id], Instant(clash.at))
        for clash in starts.clashes(policy, start, days)
    ]


def _stagger(policy: Policy, start: float) -> list[Stagger]:
    advice = []
    for name, minutes in starts.staggered(policy, start).items():
        cadence = shifted(policy.loops[name], minutes)
        if cadence:
            advice.append(Stagger(name, minutes, cadence))
    return advice


def shifted(loop: Loop, minutes: int) -> str | None:
    """Reword the loop's cadence to start that much later or, if it is negative, earlier.

    Return None if the new words would be read as anything else.
    """
    assert loop.cadence
    text = _reworded(loop, minutes)
    try:
        before, after = read_schedule(loop.cadence_text), read_schedule(text)
    except ValueError:
        return None
    if not after.cadence or after.window != before.window:
        return None
    if _starts(after.cadence, 0) != _starts(loop.cadence, minutes):
        return None
    return text


def _starts(cadence: Cadence, minutes_later: int) -> set[int]:
    """List a cadence's shifted starts, in seconds from the start of its day or its period."""
    seconds = minutes_later * MINUTE
    if cadence.times:
        return {(time + seconds) % DAY for time in cadence.times}
    return {(cadence.phase + seconds) % cadence.every}


def _reworded(loop: Loop, minutes: int) -> str:
    assert loop.cadence
    text = loop.cadence_text
    starts = loop.cadence.times or [loop.cadence.phase]
    past_the_hour = [(start // MINUTE + minutes) % 60 for start in starts]
    cron = find_cron(text)
    if cron:
        minute_field = ",".join(str(minute) for minute in sorted(set(past_the_hour)))
        moved = " ".join([minute_field, *cron.split()[1:]])
        return f"{moved} {loop.cadence.zone or ''}".strip()
    if loop.cadence.timed:
        return _with_times_shifted(text, minutes)
    without_minute = re.sub(r" (?:at )?:\d\d", "", text)
    period, bracket, conditions = without_minute.partition(" (")
    return f"{period} at :{past_the_hour[0]:02}{bracket}{conditions}"


def _with_times_shifted(text: str, minutes: int) -> str:
    def shift(time: re.Match[str]) -> str:
        since_midnight = int(time["hour"]) * 60 + int(time["minute"]) + minutes
        hour, minute = divmod(since_midnight % _MINUTES_IN_DAY, 60)
        return f"{hour:02}:{minute:02}"

    if not re.search(r"\d:\d\d", text):
        text = re.sub(r"(?i)(\d) ?([ap]m)", r"\1:00\2", text)  # 9am becomes 9:00am
    return re.sub(_LONE_TIME, shift, text)
