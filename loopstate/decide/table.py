"""The decision table. The first row that refuses decides."""

from __future__ import annotations

from loopstate.decide import (
    breaker,
    budget,
    conflicts,
    dependencies,
    headroom,
    line,
    pauses,
    rate_limits,
    red_main,
    slots,
)
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.globs.denylist import denies_all
from loopstate.model.claims import Claim
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.terms import Mode, Reason, Verdict


def decide(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    """Return the refusal of the first row that refuses, or None if the loop may run.

    Its pre-flight is left to `picking`.
    """
    return _for_the_loop(situation, loop, request) or for_the_claim(situation, loop, request)


def _for_the_loop(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    return (
        pauses.refusal(situation, loop)
        or slots.not_due(situation, loop, request)
        or slots.outside_window(situation, loop, request)
        or _already_running(situation, loop)
        or budget.over_budget(situation, loop, request)
        or rate_limits.refusal(situation, loop, request.agent)
        or headroom.refusal(situation, loop, request)
        or _awaiting_review(situation, loop, request)
        or _checkout(situation, loop, request)
    )


def for_the_claim(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    """Apply the rows from the breaker down."""
    why_report_only = budget.why_report_only(situation, loop)
    refusal = _may_claim(situation, loop, request.claim, why_report_only, request.is_try)
    return refusal or _dependency(situation, loop, request)


def awaits_preflight(situation: Situation, loop: Loop, request: Request) -> bool:
    """Say whether there are candidates to ask about, and each row that needs no target passes."""
    if request.is_try or not (loop.when or request.picks):
        return False
    if request.continues_a_turn:  # its agent would never hear of the candidate that it used up
        return False
    return not (
        _for_the_loop(situation, loop, request)
        or _breaker(situation, loop, Claim(loop.id))
        or red_main.refusal(situation, loop, acts=not budget.why_report_only(situation, loop))
        or _dependency(situation, loop, request)
    )


def in_mid_run(situation: Situation, run: Lease, asked: Claim) -> Refusal | None:
    """Judge a claim that a live run adds. The run keeps the mode that it started in."""
    loop = situation.policy.loop(run.holder)
    why_report_only = None
    if run.mode == Mode.REPORT_ONLY:
        why_report_only = budget.why_report_only(situation, loop) or "it started that way"
    paused = pauses.refusal(situation, loop)
    return paused or _may_claim(situation, loop, asked, why_report_only, run.is_try)


def _may_claim(
    situation: Situation, loop: Loop, asked: Claim, why_report_only: str | None, is_try: bool
) -> Refusal | None:
    """Apply the rows that also bind a claim made in mid-run.

    A try passes an open breaker, since that is how a person tests the repair.
    """
    acts = not why_report_only
    return (
        (None if is_try else _breaker(situation, loop, asked))
        or _report_only(asked, why_report_only)
        or _denylist(situation, asked)
        or _outside_paths(situation, loop, asked)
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


def _awaiting_review(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    if not situation.ledger.proposals:
        return None
    from loopstate.decide import awaiting

    return awaiting.refusal(situation, loop, request)


def _checkout(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    """Keep a loop out of the checkout while a person is at work in it."""
    unrest = situation.project.unrest
    if not unrest or unrest.checkout != request.checkout or request.manual:
        return None
    acts = not budget.why_report_only(situation, loop)
    is_occupied = any(lease.checkout == request.checkout for lease in situation.ledger.runs)
    if request.is_scheduled and acts and is_occupied:  # it is a loop's work, and they take turns
        return None
    minds_the_files = request.is_scheduled and "worktree" not in loop.places
    if unrest.operation and (acts or request.is_scheduled):
        message = f"git has {unrest.operation} under way in the checkout\nfinish it, or abort it"
    elif minds_the_files and unrest.branch:
        message = f"the checkout has {unrest.branch}, and not main\nswitch to main"
    elif minds_the_files and acts and unrest.edited:
        message = f"{unrest.edited[0]} has uncommitted edits\ncommit or stash them"
    else:
        return None
    message += "; with `worktree: true`, the loop need not wait"
    return Refusal(Verdict.DEFER, Reason.CHECKOUT, message, situation.now + conflicts.RETRY)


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


def _outside_paths(situation: Situation, loop: Loop, asked: Claim) -> Refusal | None:
    if not asked.paths:
        return None
    from loopstate.decide.editable import Editable

    editable = Editable(situation.policy, loop)
    for glob in asked.paths:
        if editable.bars_all_of(glob):
            return Refusal(Verdict.SKIP, Reason.OUTSIDE_PATHS, editable.complaint(glob))
    return None


def _collision(situation: Situation, loop: Loop, asked: Claim, acts: bool) -> Refusal | None:
    if acts and not asked.things:  # it will go on with whatever its own state file claims
        return conflicts.written_collision(situation, loop.id)
    return conflicts.collision(situation, asked)


def _dependency(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    if request.is_try:
        return None
    unmet = dependencies.unmet(situation, loop)
    why = "has not succeeded since its last run"
    if loop.after and not unmet:
        slot = slots.slot_for(situation, loop, request) or situation.now
        unmet = [name for name in loop.after if _goes_first(situation, name, slot)]
        why = "is running or due"
    if not unmet:
        return None
    message = f"it comes after {' and '.join(unmet)}, which {why}"
    retry_at = situation.now + conflicts.RETRY
    return Refusal(Verdict.DEFER, Reason.DEPENDENCY, message, retry_at, blocked_by=unmet)


def _goes_first(situation: Situation, name: str, slot: float) -> bool:
    """Say whether a loop owes a newer result to one that comes after it, and has this slot.

    A run that fell due after that slot does not count, or a busy loop would starve the other.
    """
    lease = situation.ledger.run_of(name)
    if lease and lease.started < slot:
        return True
    loop = situation.policy.loops.get(name)
    if not loop or not loop.cadence:
        return False
    own_slot = loop.cadence.latest(slot, situation.tz)
    if own_slot is None or own_slot <= dependencies.last_result_at(situation, name):
        return False
    return bool(lease) or not _for_the_loop(situation, loop, Request(Claim(name)))
