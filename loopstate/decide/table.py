"""The decision table. The first row that refuses decides."""

from __future__ import annotations

from loopstate.decide import breaker, budget, conflicts, slots
from loopstate.decide.situation import DEFER, SKIP, Refusal, Request, Situation
from loopstate.model.claims import Claim
from loopstate.model.denylist import denies_all
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.runs import FAILED, LOG_ROUNDING, UNFINISHED, Run


def decide(s: Situation, loop: Loop, request: Request) -> Refusal | None:
    return (
        paused(s, loop)
        or slots.not_due(s, loop, request)
        or slots.outside_window(s, loop, request)
        or _already_running(s, loop)
        or budget.over_budget(s, loop, request)
        or may_claim(s, loop, request.claim, budget.why_report_only(s, loop))
        or _dependency(s, loop)
    )


def may_claim(s: Situation, loop: Loop, asked: Claim, report_only: str | None) -> Refusal | None:
    """The rows that also bind a claim made in mid-run."""
    # A loop that asks for nothing will go on with whatever its own state file claims.
    own = [
        c for c in s.project.written if c.holder == loop.id and not (asked.things or report_only)
    ]
    return (
        _breaker(s, loop, asked)
        or _report_only(asked, report_only)
        or _denylist(s, asked)
        or next(filter(None, (conflicts.collision(s, claim) for claim in (asked, *own))), None)
        or conflicts.outranked(s, asked)
        or conflicts.main_red(s, loop, acts=not report_only)
        or conflicts.cooldown(s, asked)
    )


def paused(s: Situation, loop: Loop) -> Refusal | None:
    sources: list[tuple[str, object]] = [(pause.loop, pause.place) for pause in s.project.pauses]
    for scope, place in sources + [(scope, "in the shared ledger") for scope in s.ledger.paused]:
        if scope == EVERY_LOOP:
            return Refusal(
                SKIP, "paused", f"the kill switch is on ({place})\n`loopstate resume` turns it off"
            )
        if scope == loop.id:
            return Refusal(
                SKIP,
                "paused",
                f"it is paused ({place})\n`loopstate resume {loop.id}` ends that",
                own_pause=True,
            )
    if not loop.enabled:
        return Refusal(
            SKIP, "paused", f"it is switched off ({loop.place('enabled')})", own_pause=True
        )
    return None


def _already_running(s: Situation, loop: Loop) -> Refusal | None:
    if not (lease := s.ledger.run_of(loop.id)):
        return None
    message = (
        f"its previous run still holds lease {lease.number}\n{conflicts.whereabouts(s, lease)}"
    )
    message += f"\n`loopstate finish {loop.id} --lease {lease.number}` ends it"
    return Refusal(SKIP, "already-running", message, None, [loop.id])


def _breaker(s: Situation, loop: Loop, asked: Claim) -> Refusal | None:
    for trip in breaker.open_for(s, loop.id, asked.targets):
        remedy = (
            f"loopstate resume {trip.loop}" if trip.loop in s.policy.loops else "loopstate resume"
        )
        message = f"the breaker is open: {trip.message}\n`{remedy}` closes it"
        return Refusal(SKIP, "breaker", message, trip=trip)
    return None


def _report_only(asked: Claim, why: str | None) -> Refusal | None:
    if not (why and asked.things):
        return None
    return Refusal(
        SKIP, "report-only", f"it may only report, because {why}\nask without --target and --paths"
    )


def _denylist(s: Situation, asked: Claim) -> Refusal | None:
    for glob in asked.paths:
        if rule := denies_all(s.policy.denylist, glob):
            return Refusal(
                SKIP, "denylist", f"{glob} is on the denylist, as {rule.text} ({rule.place})"
            )
    return None


def _dependency(s: Situation, loop: Loop) -> Refusal | None:
    own = s.history.past(loop.id, s.now) if loop.after else []
    waiting = []
    for name in loop.after:
        runs = s.history.past(name, s.now)
        if (
            not runs
            or runs[-1].kind in (FAILED, *UNFINISHED)
            or (own and _before(runs[-1], own[-1]))
        ):
            waiting.append(name)
    if not waiting:
        return None
    message = f"it comes after {' and '.join(waiting)}, which has not succeeded since its last run"
    return Refusal(DEFER, "dependency", message, s.now + conflicts.RETRY, waiting)


def _before(first: Run, second: Run) -> bool:
    """Whether `second` started after `first` had ended. The log rounds times; leases don't."""
    if first.lease is None or second.lease is None:
        return first.end < second.at
    return first.lease < second.lease and first.end < second.at + LOG_ROUNDING
