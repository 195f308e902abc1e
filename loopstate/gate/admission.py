"""Ask the gate for a run: decide, and then take a lease or log the refusal."""

from __future__ import annotations

import math
from functools import partial

from loopstate.decide import budget, granting, line, table
from loopstate.decide.situation import Choice, Refusal, Request, Situation
from loopstate.inbox import notifier
from loopstate.model.clock import iso, iso_or_none
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import ItemKind
from loopstate.model.ledger import Lease, Mark, Wait
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.results import Message
from loopstate.model.terms import Driver, Mode, Reason, Verdict
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.log_lines import new_id
from loopstate.system.debug import trace
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.model.candidates import Survey


class Decision(Record):
    """The gate's answer. It is true only for a run. Times are ISO, in UTC."""

    loop: str
    decision: Verdict
    reason: Reason
    message: Message
    mode: Mode
    lease: int | None = None
    retry_at: str | None = None
    blocked_by: list[str] = []
    expires_at: str | None = None
    target: str | None = None  # what the run is for

    def __bool__(self) -> bool:
        return self.decision == Verdict.RUN


class Admission(Record):
    decision: Decision
    lease: Lease | None = None


class _Unasked(Record):
    """A sign that the answer depends on the loop's pre-flight, with the marks that this needs."""

    marks: dict[str, Mark]


def check(repo: Repository, request: Request, dry_run: bool = False) -> Decision:
    return ask(repo, request, dry_run).decision


def ask(repo: Repository, request: Request, dry_run: bool = False) -> Admission:
    try:
        return _ask(repo, request, dry_run)
    except (LoopstateError, OSError):
        if not dry_run:  # a loop that cannot be decided has stopped, and nobody may be watching
            notifier.start(repo)
        raise


def _ask(repo: Repository, request: Request, dry_run: bool) -> Admission:
    """Ask the gate, and the loop's pre-flight if the answer depends on it.

    A pre-flight comes between two transactions, so that it keeps no other call waiting.
    """
    loop = repo.sound_loop(request.claim.holder)
    request = request.but(claim=request.claim.but(holder=loop.id))
    repo.ask_github(wants_links=bool(request.claim.targets or request.picks) or loop.offers_targets)
    if not dry_run:
        repo.require_present_time()
        repo.require_writable_log()
    survey = None
    while True:
        attempt = partial(_attempt, repo.policy.loop(loop.id), request, survey, dry_run)
        if dry_run:
            answer = views.look(repo, attempt)
        else:
            answer = commit.update(repo, attempt, may_grant=True)
        if isinstance(answer, Admission):
            return answer
        from loopstate.gate.preflight.survey import Surveyor

        surveyor = Surveyor(repo, dry_run)
        survey = surveyor.survey(loop, answer.marks, request.picks)
        repo = surveyor.repository_now()


def _attempt(
    loop: Loop, request: Request, survey: Survey | None, dry_run: bool, transaction: Transaction
) -> Admission | _Unasked:
    transaction.require_readable_log()
    transaction.require_sound_machine()
    transaction.spares_checkout = request.driver == Driver.RUN
    choice = choose(transaction, loop, request, survey)
    if not choice:
        return _Unasked(transaction.marks(loop.id))
    if dry_run:
        is_unsure = survey is not None and survey.is_partial and not choice.request.serves
        return Admission(_previewed(transaction, loop, choice, is_unsure))
    admission = enact(transaction, loop, choice)
    if request.backstop:  # the slots until then are not missed
        excused = transaction.ledger.excused_until
        excused[loop.id] = max(excused.get(loop.id, 0), transaction.now + request.backstop)
    return admission


def choose(
    transaction: Transaction, loop: Loop, request: Request, survey: Survey | None
) -> Choice | None:
    """Decide a request, or return None if that depends on a pre-flight that has not been asked."""
    if not table.awaits_preflight(transaction, loop, request):
        if not loop.when and not request.is_try:
            transaction.untell(ItemKind.WHEN, loop.id)
        return Choice(request, table.decide(transaction, loop, request))
    if not survey:
        return None
    from loopstate.decide import picking

    if not request.picks and picking.finds_main_green(loop, survey):
        transaction.end_red_spell()
    if survey.troubles:
        troubles = "; ".join(survey.troubles)
        effect = "is deferred" if survey.lacks_targets else "runs at every slot"
        text = f"{loop.id} {effect}, because its when gives no answer: {troubles}."
        step = "Mend that. This item closes at its next answer."
        transaction.tell(ItemKind.WHEN, loop.id, text, step, loop.id)
    elif not request.picks:
        transaction.untell(ItemKind.WHEN, loop.id)
    return picking.choose(transaction, loop, request, survey, transaction.marks(loop.id))


def preview(situation: Situation, loop: Loop, request: Request) -> Decision:
    """Give the answer, as far as it can be had without asking the loop's `when`."""
    choice = Choice(request, table.decide(situation, loop, request))
    return _previewed(situation, loop, choice, is_unsure=bool(loop.when))


def _previewed(situation: Situation, loop: Loop, choice: Choice, is_unsure: bool) -> Decision:
    decision = _decision(situation, loop, choice.refusal)
    if not decision:
        return decision
    message = str(decision.message)
    if is_unsure:
        message = f"if its `when` finds work, {message}"
    elif choice.request.target:
        message += f"\nits work is {situation.links.describe(choice.request.target)}"
    return decision.but(message=Message(message), target=granting.target_of(choice.request) or None)


def enact(transaction: Transaction, loop: Loop, choice: Choice) -> Admission:
    """Take the lease, or log the refusal."""
    decision = _decision(transaction, loop, choice.refusal)
    if len(transaction.project.written) > 1 or transaction.inbox.items:
        transaction.tell_of_collisions()
    if any(each.refusal and each.refusal.trip for each in (choice, *choice.passed_over)):
        transaction.tell_of_breakers()
    if choice.refusal:
        if not choice.request.is_try:
            transaction.refuse(loop, choice.request.claim, choice.refusal, new_id())
        return Admission(decision)
    place = _place_for_what_was_passed_over(transaction, loop, choice)
    lease = transaction.grant(loop, choice.request, new_id())
    transaction.granted_ids.append(lease.id)
    if place:
        transaction.join_line(place)
    message = f"lease {lease.number} until {transaction.when(lease.expires or 0)}"
    if lease.things:
        message += f", holding {transaction.links.describe_all(lease.things[:8])}"
    elif lease.target:
        message += f", for {lease.target}"
    if lease.mode == Mode.REPORT_ONLY:
        message += f"\n{decision.message}"
    granted = decision.but(
        message=Message(message),
        lease=lease.number,
        expires_at=iso_or_none(lease.expires),
        target=lease.target or None,
    )
    return Admission(granted, lease)


def _place_for_what_was_passed_over(
    situation: Situation, loop: Loop, choice: Choice
) -> Wait | None:
    """Find a place in line for the first passed-over candidate that earns one.

    Other work must not cost a loop its place in line for the candidate that has waited most.
    """
    for each in choice.passed_over:
        if each.refusal:
            place = line.place_after(situation, loop, each.request.claim, each.refusal)
            if place:
                return place
    return None


def _decision(situation: Situation, loop: Loop, refusal: Refusal | None) -> Decision:
    if refusal:
        trace(f"{loop.id}: the row `{refusal.reason}` decides {refusal.verdict}:", refusal.headline)
        return Decision(
            loop=loop.id,
            decision=refusal.verdict,
            reason=refusal.reason,
            message=Message(refusal.message),
            mode=granting.mode_for(situation, loop),
            retry_at=iso(math.ceil(refusal.retry_at)) if refusal.retry_at else None,
            blocked_by=refusal.blocked_by,
        )
    trace(f"{loop.id}: no row refuses")
    why = budget.why_report_only(situation, loop)
    if why:
        message = Message(f"it may only report, because {why}")
        return Decision(loop.id, Verdict.RUN, Reason.OK, message, Mode.REPORT_ONLY)
    return Decision(loop.id, Verdict.RUN, Reason.OK, Message("it may act"), Mode.ACT)
