"""Loops, claims, spend, next runs and the inbox, as they stand now."""

from __future__ import annotations

from loopstate.decide import breaker, budget, pauses, rate_limits, scheduling, slots
from loopstate.decide.scheduling import Newness
from loopstate.decide.situation import Situation
from loopstate.inbox import listing
from loopstate.inbox.listing import ListedItem
from loopstate.model.failures import Cause
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.results import Instant, ShownClaim, instant
from loopstate.model.terms import CiState, Level, Reason, StoreKind, Watch
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.work.summary import WorkSummary, summarise


class LoopStatus(Record):
    id: str
    name: str
    declared: bool
    level: Level | None
    cadence: str | None
    every_seconds: int | None
    daily_tokens: int | None
    max_runs_per_day: int | None
    tokens_today: int
    tokens_reserved: int
    runs_today: int
    paused: bool
    lease: int | None = None
    last_run: Instant | None = None
    next_run: Instant | None = None  # with a `when`, it runs then only if there is work
    waits_for: Reason | Newness | None = None  # what puts that time off
    when: list[Watch] = []
    idle_at: Instant | None = None  # when it last found no work, unless it has run since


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
    paused: bool  # by the kill switch
    main_ci: CiState
    denylist: list[str]
    priority: list[str]
    daily_tokens: int | None
    tokens_today: int
    tokens_reserved: int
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
    return views.look_anyway(repo, lambda transaction: _status(repo, transaction))


def _status(repo: Repository, transaction: Transaction) -> Status:
    policy = transaction.policy
    trips = breaker.all_open(transaction)
    return Status(
        now=Instant(transaction.now),
        timezone=policy.timezone,
        store=StoreKind.GIT if transaction.shared else StoreKind.LOCAL,
        paused=EVERY_LOOP in pauses.paused_scopes(transaction),
        main_ci=transaction.project.main_ci.state,
        denylist=list(dict.fromkeys(rule.text for rule in policy.denylist)),
        priority=policy.priority,
        daily_tokens=policy.aggregate,
        tokens_today=transaction.history.tokens_today(),
        tokens_reserved=budget.reserved(transaction),
        loops=[loop_status(transaction, loop) for loop in policy.by_priority()],
        claims=[ShownClaim.of(claim) for claim in transaction.claims],
        waiting=[ShownClaim.of(wait) for wait in transaction.waits],
        breakers=[OpenBreaker(t.loop, t.target, t.message, instant(t.trial_at)) for t in trips],
        rate_limits=_rate_limits(transaction),
        inbox=listing.items(repo, transaction),
        work=summarise(repo, transaction),
        damage=_damage(transaction),
        situation=transaction,
    )


def loop_status(situation: Situation, loop: Loop) -> LoopStatus:
    shown = LoopStatus(
        id=loop.id,
        name=loop.name,
        declared=loop.declared,
        level=loop.level,
        cadence=loop.cadence_text or None,
        every_seconds=None,
        daily_tokens=loop.daily_tokens,
        max_runs_per_day=loop.max_runs_per_day,
        tokens_today=situation.history.tokens_today(loop.id),
        tokens_reserved=0,
        runs_today=situation.history.runs_today(loop.id),
        paused=pauses.refusal(situation, loop) is not None,
    )
    if loop.cadence:
        shown.every_seconds = loop.cadence.every
    lease = situation.ledger.run_of(loop.id)
    if lease:
        shown.lease = lease.number
        shown.tokens_reserved = lease.reserved
    runs = situation.history.past(loop.id, situation.now)
    if runs:
        shown.last_run = Instant(runs[-1].at)
    shown.when = [condition.watch for condition in loop.when]
    idle = situation.ledger.idle.get(loop.id)
    if idle and loop.when and idle.at >= (shown.last_run or 0):
        shown.idle_at = Instant(idle.at)
    if not shown.paused:
        next_run, shown.waits_for = _next_run(situation, loop)
        shown.next_run = instant(next_run)
    return shown


def _next_run(situation: Situation, loop: Loop) -> tuple[float | None, Reason | Newness | None]:
    """The earliest that the loop can start, and what puts that off, if not its schedule."""
    start = slots.next_start(situation, loop)
    why: Reason | Newness | None = None
    first_slot = scheduling.first_slot(situation, loop)
    if first_slot and loop.can_be_started:  # `check` does not make a new loop wait
        start, why = first_slot.next_run, first_slot.reason
    waits = [(hold.until, Reason.RATE_LIMIT) for hold in rate_limits.holds_on(situation, loop)]
    for trip in breaker.open_for(situation, loop.id, loop.targets):
        if trip.trial_at is None:
            return None, Reason.BREAKER
        waits.append((trip.trial_at, Reason.BREAKER))
    if not waits:
        return start, why
    until, reason = max(waits)
    if start and start >= until:
        return start, why
    if loop.active_hours:
        until = loop.active_hours.opens(until, situation.tz)
    return until, reason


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
    for problem in (*situation.project.problems, situation.history.damage):
        if problem and problem.blocks:
            damage.append(ShownDamage(problem.place.path, problem.place.line, problem.message))
    return damage
