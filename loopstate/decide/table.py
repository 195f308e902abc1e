"""The decision table. The first row that refuses decides."""

from __future__ import annotations

from loopstate.decide import breaker, budget, conflicts, line, pauses, rate_limits, red_main, slots
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.globs.denylist import denies_all
from loopstate.model.claims import Claim
from loopstate.model.policy import Loop
from loopstate.model.runs import LOG_ROUNDING, UNFINISHED, Run
from loopstate.model.terms import Outcome, Reason, Verdict


def decide(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    """None means that the loop may run. Its pre-flight is left to `picking`."""
    return _for_the_loop(situation, loop, request) or for_the_claim(situation, loop, request)


def _for_the_loop(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    return (
        pauses.refusal(situation, loop)
        or slots.not_due(situation, loop, request)
        or slots.outside_window(situation, loop, request)
        or _already_running(situation, loop)
        or budget.over_budget(situation, loop, request)
        or rate_limits.refusal(situation, loop, request.agent)
    )


def for_the_claim(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    """The rows from the breaker down."""
    why_report_only = budget.why_report_only(situation, loop)
    refusal = may_claim(situation, loop, request.claim, why_report_only)
    return refusal or _dependency(situation, loop)


def awaits_preflight(situation: Situation, loop: Loop, request: Request) -> bool:
    """Whether there are candidates to ask about, and every row that needs no target has passed."""
    if not loop.when and not request.picks:
        return False
    if request.continues_a_turn:  # its agent would never hear of the candidate that it used up
        return False
    return not (
        _for_the_loop(situation, loop, request)
        or _breaker(situation, loop, Claim(loop.id))
        or red_main.refusal(situation, loop, acts=not budget.why_report_only(situation, loop))
        or _dependency(situation, loop)
    )


def may_claim(
    situation: Situation, loop: Loop, asked: Claim, why_report_only: str | None
) -> Refusal | None:
    """The rows that also bind a claim made in mid-run."""
    acts = not why_report_only
    return (
        _breaker(situation, loop, asked)
        or _report_only(asked, why_report_only)
        or _denylist(situation, asked)
        or _collision(situation, loop, asked, acts)
        or line.outranked(situation, asked)
        or red_main.refusal(situation, loop, acts)
        or conflicts.cooldown(situation, asked)
    )


def _already_running(situation: Situation, loop: Loop) -> Refusal | None:
    lease = situation.ledger.run_of(loop.id)
    if not lease:
        return None
    message = (
        f"its previous run still holds lease {lease.number}\n"
        f"{conflicts.whereabouts(situation, lease)}\n"
        f"`loopstate finish {loop.id} --lease {lease.number}` ends it"
    )
    return Refusal(Verdict.SKIP, Reason.ALREADY_RUNNING, message, blocked_by=[loop.id])


def _breaker(situation: Situation, loop: Loop, asked: Claim) -> Refusal | None:
    trips = breaker.open_for(situation, loop.id, asked.targets)
    if not trips:
        return None
    trip = trips[0]
    message = breaker.explain(situation, trip)
    return Refusal(Verdict.SKIP, Reason.BREAKER, message, retry_at=trip.trial_at, trip=trip)


def _report_only(asked: Claim, why: str | None) -> Refusal | None:
    if not why or not asked.things:
        return None
    message = f"it may only report, because {why}\nask without --target and --paths"
    return Refusal(Verdict.SKIP, Reason.REPORT_ONLY, message)


def _denylist(situation: Situation, asked: Claim) -> Refusal | None:
    for glob in asked.paths:
        rule = denies_all(situation.policy.denylist, glob)
        if rule:
            message = f"{glob} is on the denylist, as {rule.text} ({rule.place})"
            return Refusal(Verdict.SKIP, Reason.DENYLIST, message)
    return None


def _collision(situation: Situation, loop: Loop, asked: Claim, acts: bool) -> Refusal | None:
    if acts and not asked.things:  # it will go on with whatever its own state file claims
        return conflicts.written_collision(situation, loop.id)
    return conflicts.collision(situation, asked)


def _dependency(situation: Situation, loop: Loop) -> Refusal | None:
    unmet = [name for name in loop.after if not _has_succeeded_since(situation, name, loop)]
    if not unmet:
        return None
    message = f"it comes after {' and '.join(unmet)}, which has not succeeded since its last run"
    retry_at = situation.now + conflicts.RETRY
    return Refusal(Verdict.DEFER, Reason.DEPENDENCY, message, retry_at, blocked_by=unmet)


def _has_succeeded_since(situation: Situation, name: str, dependent: Loop) -> bool:
    """Whether the named loop's latest run went well, and is news to the dependent loop.

    A look that found no work is as good as a run that found nothing to do.
    """
    runs = situation.history.past(name, situation.now)
    own_runs = situation.history.served(dependent.id, situation.now)
    idle = situation.ledger.idle.get(name)
    if idle and (not runs or runs[-1].at < idle.at):
        return not own_runs or own_runs[-1].at < idle.at
    if not runs or runs[-1].kind in (Outcome.FAILED, Outcome.RATE_LIMITED, *UNFINISHED):
        return False
    return not own_runs or not _ended_before(runs[-1], own_runs[-1])


def _ended_before(first: Run, second: Run) -> bool:
    """Whether `second` started after `first` had ended. The log rounds times; leases don't."""
    if first.lease is None or second.lease is None:
        return first.end < second.at
    return first.lease < second.lease and first.end < second.at + LOG_ROUNDING
