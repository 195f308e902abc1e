"""Loops, claims, spend, next runs and the inbox, as they stand now."""

from __future__ import annotations

from loopstate.decide import breaker, budget, pauses, slots
from loopstate.decide.situation import Situation
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.results import Instant, ShownClaim, instant
from loopstate.model.terms import CiState, Level, StoreKind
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
    next_run: Instant | None = None


class OpenBreaker(Record):
    loop: str
    target: str | None
    message: str


class ShownInboxItem(Record):
    text: str
    path: str
    line: int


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
    inbox: list[ShownInboxItem]
    work: WorkSummary
    damage: list[ShownDamage]
    situation: Situation


def status(repo: Repository) -> Status:
    repo.require_files()
    repo.ask_github([])
    return views.look_anyway(repo, lambda transaction: _status(repo, transaction))


def _status(repo: Repository, transaction: Transaction) -> Status:
    policy = transaction.policy
    trips = breaker.all_open(transaction)
    return Status(
        now=Instant(transaction.now),
        timezone=policy.timezone,
        store=policy.store,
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
        breakers=[OpenBreaker(trip.loop, trip.target, trip.message) for trip in trips],
        inbox=_inbox(transaction),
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
    if not shown.paused:
        shown.next_run = instant(slots.next_start(situation, loop))
    return shown


def _inbox(situation: Situation) -> list[ShownInboxItem]:
    items = []
    for notes in situation.project.notes:
        for item in notes.inbox:
            items.append(ShownInboxItem(item.text, item.place.path, item.place.line))
    return items


def _damage(situation: Situation) -> list[ShownDamage]:
    damage = []
    for problem in (*situation.project.problems, situation.history.damage):
        if problem and problem.blocks:
            damage.append(ShownDamage(problem.place.path, problem.place.line, problem.message))
    return damage
