"""Loops, claims, spend, next runs and the inbox, as they stand now."""

from __future__ import annotations

from loopstate.decide import breaker, budget, cap_use, headroom, pauses, rate_limits
from loopstate.decide.cap_use import CapUse
from loopstate.decide.situation import Situation
from loopstate.inbox import listing
from loopstate.inbox.listing import ListedItem
from loopstate.model.errors import LoopstateError
from loopstate.model.failures import Cause
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.record import Record
from loopstate.model.results import Instant, ShownClaim, instant
from loopstate.model.terms import CiState, StoreKind
from loopstate.repository import checkout, views
from loopstate.repository.checkout import checkout_id
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.status import quota_use
from loopstate.status.loop_status import LoopStatus, loop_statuses, set_last_run, stopped_by_damage
from loopstate.status.quota_use import QuotaUse
from loopstate.status.starters import Starters
from loopstate.work.summary import WorkSummary, summarise


class OpenBreaker(Record):
    loop: str
    target: str | None
    message: str
    next_trial: Instant | None  # None if it allows none by itself


class RateLimit(Record):
    cause: Cause
    agent: str | None
    loops: list[str]
    until: Instant
    message: str


class ShownDamage(Record):
    path: str
    line: int
    message: str


class Status(Record):
    NOT_IN_JSON = ("situation",)

    now: Instant
    timezone: str
    store: StoreKind
    paused: bool  # by the kill switch, or by `pause --all`
    main_ci: CiState
    denylist: list[str]
    priority: list[str]
    daily_tokens: int | None
    tokens_today: int
    tokens_reserved: int
    caps: list[CapUse]
    machine_caps: list[CapUse]
    headroom: int  # percent
    quota: list[QuotaUse]
    loops: list[LoopStatus]
    claims: list[ShownClaim]
    waiting: list[ShownClaim]
    breakers: list[OpenBreaker]
    rate_limits: list[RateLimit]
    inbox: list[ListedItem]
    work: WorkSummary
    damage: list[ShownDamage]
    situation: Situation


def status(repo: Repository) -> Status:
    repo.require_files()
    repo.ask_github()
    if any(loop.can_be_started and not loop.worktree for loop in repo.policy.loops.values()):
        checkout.note_unrest(repo)
    return views.look_anyway(repo, lambda transaction: _status(repo, transaction))


def _status(repo: Repository, transaction: Transaction) -> Status:
    policy = transaction.policy
    trips = breaker.all_open(transaction)
    return Status(
        now=Instant(transaction.now),
        timezone=policy.timezone,
        store=StoreKind.GIT if transaction.shared else StoreKind.LOCAL,
        paused=EVERY_LOOP in pauses.paused_scopes(transaction) or bool(transaction.machine.pause),
        main_ci=transaction.project.main_ci.state,
        denylist=list(dict.fromkeys(rule.text for rule in policy.denylist)),
        priority=policy.priority,
        daily_tokens=policy.aggregate,
        tokens_today=transaction.history.tokens_today(),
        tokens_reserved=budget.reserved(transaction),
        caps=cap_use.of_all_caps(transaction),
        machine_caps=cap_use.of_the_machine(transaction),
        headroom=headroom.share_left(transaction),
        quota=quota_use.of_agents(transaction),
        loops=_loops(repo, transaction),
        claims=[ShownClaim.of(claim) for claim in transaction.claims],
        waiting=[ShownClaim.of(wait) for wait in transaction.waits],
        breakers=[OpenBreaker(t.loop, t.target, t.message, instant(t.trial_at)) for t in trips],
        rate_limits=_rate_limits(transaction),
        inbox=listing.items(repo, transaction),
        work=summarise(repo, transaction),
        damage=_damage(transaction),
        situation=transaction,
    )


def _loops(repo: Repository, transaction: Transaction) -> list[LoopStatus]:
    loops = loop_statuses(transaction, checkout_id(repo.site.root))
    for loop in loops:
        _complete_last_result(repo, loop)
    complaint = _gates_complaint(repo, transaction)
    if complaint:
        return [stopped_by_damage(loop, complaint) for loop in loops]
    starters = Starters(repo, transaction)
    return [starters.judge(loop) for loop in loops]


def _complete_last_result(repo: Repository, loop: LoopStatus) -> None:
    if not loop.last_result:
        run = repo.log.last_run(loop.id, repo.clock())
        if run:
            set_last_run(loop, run)
    if loop.last_result and loop.last_result.lease is not None:
        from loopstate.store.kept_output import KeptOutput

        kept = KeptOutput(repo.site.state_dir, loop.last_result.lease)
        loop.last_result.has_output = kept.has_any()


def _gates_complaint(repo: Repository, transaction: Transaction) -> str | None:
    """Return the error with which `check` would answer any loop."""
    try:
        repo.require_sound_files()
        repo.require_writable_log()
        transaction.require_readable_log()
        transaction.require_sound_machine()
    except LoopstateError as error:
        return str(error)
    if transaction.ledger_error:
        return str(transaction.ledger_error)
    return None


def _rate_limits(situation: Situation) -> list[RateLimit]:
    by_scope: dict[str, RateLimit] = {}
    for loop in situation.policy.by_priority():
        for hold in rate_limits.holds_on(situation, loop):
            message = rate_limits.describe(situation, hold)
            shown = RateLimit(hold.cause, hold.agent or None, [], Instant(hold.until), message)
            by_scope.setdefault(hold.scope, shown).loops.append(loop.id)
    return list(by_scope.values())


def _damage(situation: Situation) -> list[ShownDamage]:
    damage = []
    others = (situation.history.damage, situation.machine.settings.damage)
    for problem in (*situation.project.problems, *others):
        if problem and problem.blocks:
            damage.append(ShownDamage(problem.place.path, problem.place.line, problem.message))
    return damage
