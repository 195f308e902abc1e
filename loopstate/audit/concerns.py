"""The audit's findings, the gravest first."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from loopstate.audit.gather import Lines
from loopstate.audit.incidents import Incidents
from loopstate.audit.tally import Tally
from loopstate.decide import breaker, conflicts, pauses, starts
from loopstate.decide.situation import Situation
from loopstate.lint.findings import Finding
from loopstate.model import clock
from loopstate.model.names import STATE_FILE
from loopstate.model.places import Place
from loopstate.model.terms import Outcome, Severity
from loopstate.model.wording import amount, plural
from loopstate.work.summary import WorkSummary

RULES = (
    "collision", "red-main", "ran-while-paused", "over-cap",
    "breaker", "inbox", "stale-claim", "silent-loop", "unreported", "unknown-operation",
    "awaiting-approval", "merge-conflict", "artifact-conflict", "stale-artifact",
    "costly-target", "no-gate", "damage",
)  # fmt: skip
_ERRORS = RULES[:4]  # what the gate exists to prevent
_LISTED = 20


def concerns(s: Situation, tally: Tally, work: WorkSummary, log: Lines) -> list[Finding]:
    incidents = tally.incidents or Incidents()
    for pause in s.project.pauses:
        incidents.confirm_pause(pause.loop)
    self_logging = _self_logging(s)
    raw = [
        (each.rule, log.place(each.line), each.message)
        for each in (*incidents.found, *incidents.costly_targets(s.links))
        if each.loop not in self_logging
    ]
    raw += islice(_over_cap(s, tally, log), _LISTED)
    raw += _needs_a_person(s, tally, log)
    raw += [(rule, Place(STATE_FILE), message) for rule, message in work.concerns()]
    raw += _ungated(tally, self_logging, log)
    damage = [*(problem for problem in s.project.problems if problem.blocks), *tally.problems]
    raw += [("damage", problem.place, problem.message) for problem in damage]
    return [
        Finding(
            place,
            message,
            rule=rule,
            severity=Severity.ERROR if rule in _ERRORS else Severity.WARNING,
        )
        for rule, place, message in sorted(raw, key=lambda each: RULES.index(each[0]))
    ]


def days_of_period(s: Situation, tally: Tally) -> dict[str, dict[str, list[int]]]:
    first = clock.local(tally.since, s.tz).date().isoformat()
    return {day: spend for day, spend in sorted(tally.days.items()) if day >= first}


def _over_cap(s: Situation, tally: Tally, log: Lines) -> Iterator[tuple[str, Place, str]]:
    for day, spend in reversed(days_of_period(s, tally).items()):
        for id, (tokens, runs, line) in spend.items():
            loop = s.policy.loops.get(id)
            if loop and loop.daily_tokens is not None and tokens > loop.daily_tokens:
                yield (
                    "over-cap",
                    log.place(line),
                    f"{id} spent {amount(tokens)} tokens on {day}, and its cap is "
                    f"{amount(loop.daily_tokens)}",
                )
            if loop and loop.max_runs_per_day is not None and runs > loop.max_runs_per_day:
                yield (
                    "over-cap",
                    log.place(line),
                    f"{id} ran {runs} times on {day}, and its cap is {loop.max_runs_per_day}",
                )
        total, cap = sum(each[0] for each in spend.values()), s.policy.aggregate
        # The sum of the caps can be passed only by a loop named above, or under an unknown name.
        news = s.policy.daily_tokens is not None or spend.keys() - s.policy.loops.keys()
        if cap is not None and total > cap and news:
            line = max(each[2] for each in spend.values())
            yield (
                "over-cap",
                log.place(line),
                f"the loops spent {amount(total)} tokens on {day}, and their cap is {amount(cap)}",
            )


def _needs_a_person(s: Situation, tally: Tally, log: Lines) -> Iterator[tuple[str, Place, str]]:
    for trip in breaker.all_open(s):
        yield "breaker", log.place(), f"{trip.loop}'s breaker is open: {trip.message}"
    for item in (item for notes in s.project.notes for item in notes.inbox):
        yield "inbox", item.place, item.text
    for stale in conflicts.stale_claims(s):
        yield "stale-claim", stale.claim.place or Place(STATE_FILE), stale.message
    for loop in s.policy.by_priority():
        if not loop.cadence or pauses.refusal(s, loop) or s.ledger.run_of(loop.id):
            continue
        runs = s.history.past(loop.id, s.now)
        seen = max(tally.last_seen.get(loop.id, 0), runs[-1].end if runs else 0)
        # One slot may simply be late, by as much as a hosted cron is.
        start, end = (
            max(seen + loop.cadence.early, tally.since, s.now - 7 * clock.DAY),
            s.now - clock.HOUR,
        )
        slots = starts.starts(loop, start, end, s.policy)
        if missed := len(list(islice(slots, 1000))):
            last = f"last seen {s.when(seen)}" if seen else "no run is on record"
            count = plural(missed, "slot") if missed < 1000 else "at least 1,000 slots"
            yield "silent-loop", loop.place("cadence"), f"{loop.id} has missed {count}; {last}"
    for id, totals in tally.loops.items():
        if lapsed := totals.outcomes.get(Outcome.UNREPORTED):
            line = max((run.line for run in tally.lapsed.values() if run.loop == id), default=1)
            yield (
                "unreported",
                log.place(line),
                f"{id} let {plural(lapsed, 'lease')} run out without a result",
            )


def _self_logging(s: Situation) -> set[str]:
    """Under `check LOOP && agent`, only the ledger knows that the agent's entry was gated."""
    unlogged = {run.loop for run in s.ledger_runs if run.unlogged}
    return unlogged | {lease.holder for lease in s.ledger.runs}


def _ungated(tally: Tally, self_logging: set[str], log: Lines) -> Iterator[tuple[str, Place, str]]:
    for id, totals in tally.loops.items():
        if totals.ungated > 0 and id not in self_logging:
            yield (
                "no-gate",
                log.place(totals.ungated_line),
                f"{id} logged {plural(totals.ungated, 'run')} with no gate decision",
            )
