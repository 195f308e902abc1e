"""The audit's findings, the gravest first."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from loopstate.audit import shared_work
from loopstate.audit.gather import LineNumbers
from loopstate.audit.kinds import Concern, FindingKind
from loopstate.audit.tally import Tally
from loopstate.audit.totals import peaks
from loopstate.decide import breaker, caps, conflicts, pauses, rate_limits, starts
from loopstate.decide.situation import Situation
from loopstate.lint.findings import Finding
from loopstate.model import clock
from loopstate.model.names import STATE_FILE
from loopstate.model.places import Place
from loopstate.model.terms import Outcome
from loopstate.model.wording import amount, plural
from loopstate.work.summary import WorkSummary

_MAX_OVERRUNS = 20
_MAX_MISSED_SLOTS = 1000
_SILENCE_SOUGHT = 7 * clock.DAY
_LATENESS = clock.HOUR  # a hosted cron can start a slot this late


def findings(
    situation: Situation, tally: Tally, work: WorkSummary, lines: LineNumbers
) -> list[Finding]:
    concerns = [
        *_incidents(situation, tally, lines),
        *islice(_passed_caps(situation, tally, lines), _MAX_OVERRUNS),
        *_open_matters(situation, lines),
        *_silent_loops(situation, tally),
        *_unreported(tally, lines),
        *shared_work.concerns(work),
        *_ungated(situation, tally, lines),
        *_damage(situation, tally),
    ]
    gravest_first = list(FindingKind)
    concerns.sort(key=lambda concern: gravest_first.index(concern.kind))
    return [
        Finding(concern.place, concern.message, rule=concern.kind, severity=concern.kind.severity)
        for concern in concerns
    ]


def _incidents(situation: Situation, tally: Tally, lines: LineNumbers) -> Iterator[Concern]:
    incidents = tally.incidents
    for scope in sorted(pauses.paused_scopes(situation)):
        incidents.confirm_pause(scope)
    self_logging = _self_logging(situation)
    for incident in (*incidents.found, *incidents.costly_targets(situation.links)):
        if incident.loop not in self_logging:
            yield Concern(incident.kind, lines.place(incident.line), incident.message)


def _passed_caps(situation: Situation, tally: Tally, lines: LineNumbers) -> Iterator[Concern]:
    """The newest first."""
    days = tally.days_of_period(situation.tz)
    if not caps.overruns(situation.policy, peaks(days.values()).spend()):
        return  # this spares judging years of history day by day
    for date, day in reversed(days.items()):
        for overrun in caps.overruns(situation.policy, day.spend()):
            if overrun.cap.loop is None:
                line = max(day.last_line.values())
            else:
                line = day.last_line[overrun.cap.loop]
            yield Concern(FindingKind.OVER_CAP, lines.place(line), _describe(overrun, date))


def _describe(overrun: caps.Overrun, date: str) -> str:
    cap = overrun.cap
    if cap.unit == caps.Unit.RUNS:
        return f"{cap.loop} ran {overrun.used} times on {date}, and its cap is {cap.limit}"
    spent = f"spent {amount(overrun.used)} tokens on {date}"
    if cap.loop is None:
        return f"the loops {spent}, and their cap is {amount(cap.limit)}"
    return f"{cap.loop} {spent}, and its cap is {amount(cap.limit)}"


def _open_matters(situation: Situation, lines: LineNumbers) -> Iterator[Concern]:
    for trip in breaker.all_open(situation):
        message = f"{trip.loop}'s breaker is open: {trip.message}"
        if trip.trial_at:
            message += f"; it allows a trial from {situation.when(trip.trial_at)}"
        yield Concern(FindingKind.BREAKER, lines.place(), message)
    for notes in situation.project.notes:
        for item in notes.inbox:
            yield Concern(FindingKind.INBOX, item.place, item.text)
    for stale in conflicts.stale_claims(situation):
        place = stale.claim.place or Place(STATE_FILE)
        yield Concern(FindingKind.STALE_CLAIM, place, stale.message)


def _silent_loops(situation: Situation, tally: Tally) -> Iterator[Concern]:
    now = situation.now
    for loop in situation.policy.by_priority():
        if not loop.cadence or pauses.refusal(situation, loop) or situation.ledger.run_of(loop.id):
            continue
        if rate_limits.holds_on(situation, loop):
            continue
        seen = tally.last_seen.get(loop.id, 0)
        runs = situation.history.past(loop.id, now)
        if runs:
            seen = max(seen, runs[-1].end)
        start = max(seen + loop.cadence.early, tally.since, now - _SILENCE_SOUGHT)
        slots = starts.starts(loop, start, now - _LATENESS, situation.policy)
        missed = len(list(islice(slots, _MAX_MISSED_SLOTS)))
        if missed:
            message = f"{loop.id} has missed {_slot_count(missed)}; {_last_seen(situation, seen)}"
            yield Concern(FindingKind.SILENT_LOOP, loop.place("cadence"), message)


def _slot_count(missed: int) -> str:
    if missed == _MAX_MISSED_SLOTS:
        return f"at least {plural(missed, 'slot')}"
    return plural(missed, "slot")


def _last_seen(situation: Situation, seen: float) -> str:
    if not seen:
        return "no run is on record"
    return f"last seen {situation.when(seen)}"


def _unreported(tally: Tally, lines: LineNumbers) -> Iterator[Concern]:
    for loop, totals in tally.loops.items():
        count = totals.outcomes.get(Outcome.UNREPORTED)
        if count:
            line = max((run.line for run in tally.lapsed.values() if run.loop == loop), default=1)
            message = f"{loop} let {plural(count, 'lease')} run out without a result"
            yield Concern(FindingKind.UNREPORTED, lines.place(line), message)


def _ungated(situation: Situation, tally: Tally, lines: LineNumbers) -> Iterator[Concern]:
    self_logging = _self_logging(situation)
    for loop, totals in tally.loops.items():
        if totals.ungated > 0 and loop not in self_logging:
            message = f"{loop} logged {plural(totals.ungated, 'run')} with no gate decision"
            yield Concern(FindingKind.NO_GATE, lines.place(totals.ungated_line), message)


def _self_logging(situation: Situation) -> set[str]:
    """Under `check LOOP && agent`, only the ledger knows that the agent's entry was gated."""
    ended = {run.loop for run in situation.ledger_runs if run.unlogged}
    running = {lease.holder for lease in situation.ledger.runs}
    return ended | running


def _damage(situation: Situation, tally: Tally) -> Iterator[Concern]:
    in_files = [problem for problem in situation.project.problems if problem.blocks]
    for problem in in_files + tally.problems:
        yield Concern(FindingKind.DAMAGE, problem.place, problem.message)
