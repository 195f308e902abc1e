"""The coming schedule: its runs and refusals, its cost, and the starts that clash."""

from __future__ import annotations

from collections import Counter
from datetime import tzinfo

from loopstate.decide import starts
from loopstate.model.clock import DAY
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.results import Instant, instant
from loopstate.model.terms import Verdict
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.runner.shifting import shifted
from loopstate.runner.simulation import ALL_LOOPS, Basis, PlannedEvent, Simulation, simulate

_MAX_CLASH_DAYS = 8  # a whole week, from any time of day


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
    NOT_IN_JSON = ("tz", "runs_out")

    from_: Instant
    until: Instant
    loops: list[PlannedLoop]
    peak_daily_tokens: int
    daily_tokens: int | None
    runs_out_at: Instant | None
    clashes: list[PlannedClash]
    stagger: list[Stagger]
    events: list[PlannedEvent]
    tz: tzinfo
    runs_out: dict[str, float]  # by loop and for ALL_LOOPS, the soonest first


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
        runs_out_at=instant(simulation.runs_out.get(ALL_LOOPS)),
        clashes=_clashes(policy, start, end),
        stagger=_stagger(policy, start),
        events=simulation.events,
        tz=present.tz,
        runs_out=simulation.runs_out,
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
            runs_out_at=instant(simulation.runs_out.get(name)),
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
