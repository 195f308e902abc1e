"""The audit's findings, the gravest first."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from loopstate.audit.gather import LineNumbers
from loopstate.audit.kinds import Concern, FindingKind, kind_of_item
from loopstate.audit.tally import Tally
from loopstate.audit.totals import peaks
from loopstate.decide import budget, conflicts, pauses
from loopstate.decide.situation import Situation
from loopstate.inbox.listing import ListedItem
from loopstate.lint.findings import Finding, ShownFinding
from loopstate.model.caps import Period
from loopstate.model.inbox import ItemKind
from loopstate.model.names import STATE_FILE
from loopstate.model.places import Place
from loopstate.model.terms import Outcome
from loopstate.model.wording import plural
from loopstate.work.summary import WorkSummary

_MAX_OVERRUNS = 20


def outside_the_inbox(
    situation: Situation,
    tally: Tally,
    work: WorkSummary,
    lines: LineNumbers,
    inbox: list[ListedItem],
) -> list[Concern]:
    return [
        *_incidents(situation, tally, lines),
        *islice(_passed_caps(situation, tally, lines), _MAX_OVERRUNS),
        *_passed_other_caps(situation),
        *_stale_claims(situation),
        *_unreported(tally, lines),
        *_stale_artifacts(work),
        *_ungated(situation, tally, lines),
        *_unreadable_entries(tally, inbox),
    ]


def of_items(inbox: list[ListedItem]) -> list[Concern]:
    return [
        Concern(kind_of_item(item.kind), Place(item.path, item.line), item.text) for item in inbox
    ]


def findings(concerns: list[Concern]) -> list[ShownFinding]:
    gravest_first = list(FindingKind)
    shown = []
    for each in sorted(concerns, key=lambda concern: gravest_first.index(concern.kind)):
        finding = Finding(each.place, each.message, rule=each.kind, severity=each.kind.severity)
        shown.append(ShownFinding.of(finding))
    return shown


def _incidents(situation: Situation, tally: Tally, lines: LineNumbers) -> Iterator[Concern]:
    incidents = tally.incidents
    for scope in sorted(pauses.paused_scopes(situation)):
        incidents.confirm_pause(scope)
    self_logging = _self_logging(situation)
    for incident in (*incidents.found, *incidents.costly_targets(situation.links)):
        if incident.loop not in self_logging:
            yield Concern(incident.kind, lines.place(incident.line), incident.message)


def _passed_caps(situation: Situation, tally: Tally, lines: LineNumbers) -> Iterator[Concern]:
    """Report each day that passed a daily cap, the newest first."""
    days = tally.days_of_period(situation.tz)
    if not budget.overruns(situation, Period.DAY, peaks(days.values()).spend()):
        return  # this spares judging years of history day by day
    for date, day in reversed(days.items()):
        for overrun in budget.overruns(situation, Period.DAY, day.spend()):
            if overrun.cap.loop is None:
                line = max(day.last_line.values())
            else:
                line = day.last_line[overrun.cap.loop]
            yield Concern(FindingKind.OVER_CAP, lines.place(line), overrun.describe(f"on {date}"))


def _passed_other_caps(situation: Situation) -> Iterator[Concern]:
    """Report each cap that this hour, week or month has passed."""
    for overrun in budget.current_overruns(situation):
        cap = overrun.cap
        if cap.place and cap.period != Period.DAY:
            yield Concern(FindingKind.OVER_CAP, cap.place, overrun.describe(cap.period.current))


def _stale_artifacts(work: WorkSummary) -> Iterator[Concern]:
    for name in work.stale_artifacts:  # the ledger has no lines to point at
        message = f"{name} rests on an outdated input"
        yield Concern(FindingKind.STALE_ARTIFACT, Place(STATE_FILE), message)


def _stale_claims(situation: Situation) -> Iterator[Concern]:
    for stale in conflicts.stale_claims(situation):
        place = stale.claim.place or Place(STATE_FILE)
        yield Concern(FindingKind.STALE_CLAIM, place, stale.message)


def _unreported(tally: Tally, lines: LineNumbers) -> Iterator[Concern]:
    """Report the runs that gave no result.

    One hint is for all, since `check LOOP && agent` leaves every run of a quiet agent so.
    """
    counts = []
    for loop, totals in sorted(tally.loops.items()):
        count = totals.outcomes.get(Outcome.UNREPORTED)
        if count:
            counts.append(f"{plural(count, 'run')} of {loop}")
    if not counts:
        return
    message = (
        f"no result came from {', '.join(counts)}. If a script runs `loopstate check LOOP && agent`"
        ", change that to `loopstate run LOOP -- agent`, which records the result"
    )
    line = max((run.line for run in tally.lapsed.values()), default=1)
    yield Concern(FindingKind.UNREPORTED, lines.place(line), message)


def _ungated(situation: Situation, tally: Tally, lines: LineNumbers) -> Iterator[Concern]:
    self_logging = _self_logging(situation)
    for loop, totals in sorted(tally.loops.items()):
        if totals.ungated > 0 and loop not in self_logging:
            message = f"{loop} logged {plural(totals.ungated, 'run')} without asking the gate"
            yield Concern(FindingKind.NO_GATE, lines.place(totals.ungated_line), message)


def _self_logging(situation: Situation) -> set[str]:
    """List the loops whose agents may log their own gated runs.

    Under `check LOOP && agent`, only the ledger knows that the agent's entry was gated.
    """
    ended = {run.loop for run in situation.ledger_runs if run.unlogged}
    running = {lease.holder for lease in situation.ledger.runs}
    return ended | running


def _unreadable_entries(tally: Tally, inbox: list[ListedItem]) -> Iterator[Concern]:
    told = {(item.path, item.line) for item in inbox if item.kind == ItemKind.DAMAGE}
    for problem in tally.problems:
        if (problem.place.path, problem.place.line) not in told:
            yield Concern(FindingKind.DAMAGE, problem.place, problem.message)
