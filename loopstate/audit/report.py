"""The audit as one value, from which every form is drawn."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.audit import concerns, worth
from loopstate.audit.gather import LineNumbers, complete, gather
from loopstate.audit.refusals import Blockage, RefusalCount
from loopstate.audit.tally import Tally
from loopstate.audit.totals import Totals, added_up, peaks
from loopstate.audit.worth import Worth
from loopstate.decide import cap_use
from loopstate.decide.cap_use import CapUse
from loopstate.decide.situation import Situation
from loopstate.inbox import listing
from loopstate.inbox.listing import ListedItem
from loopstate.lint.findings import ShownFinding
from loopstate.model.names import PATTERNS
from loopstate.model.proposals import Proposal
from loopstate.model.record import Record
from loopstate.model.results import Instant, instant
from loopstate.model.runs import UNFINISHED, Run
from loopstate.model.terms import Outcome
from loopstate.repository import log_keeper, proposal_book, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.work import reviewing
from loopstate.work.reviewing import ShownProposal
from loopstate.work.summary import WorkSummary, summarise

_LONGEST_DIFF = 50_000  # bytes
_USUAL_NO_OP = min(pattern.no_op_tokens for pattern in PATTERNS.values())


class IdleSlots(Record):
    loop: str
    slots: int
    tokens_each: int  # this and the next are estimates
    tokens_saved: int


class Figures(Record):
    """One loop's period, or the sum of all. A figure that nobody gave is None."""

    id: str
    runs: int
    outcomes: dict[str, int]
    skips: int
    defers: int
    idle_slots: int  # those of the skips that found no work
    tokens: int | None
    tokens_measured: int
    tokens_reported: int
    tokens_estimated: int
    runs_without_tokens: int
    tokens_previous_period: int | None
    peak_daily_tokens: int | None  # the most in any one day, which is what a cap limits
    daily_tokens: int | None
    cost_usd: float | None
    runs_without_cost: int
    mean_duration_s: float | None
    max_duration_s: float | None
    totals: Totals  # unrounded
    proposals: Worth

    @property
    def share_of_cap(self) -> float | None:
        if not self.daily_tokens or self.peak_daily_tokens is None:
            return None
        return self.peak_daily_tokens / self.daily_tokens


class LoopFigures(Figures):
    NOT_IN_JSON = ("totals",)


class Coordination(Record):
    """What it cost to keep the loops apart."""

    superseded_runs: int
    superseded_tokens: int
    reassigned_leases: int
    deferred_seconds: int


class TableRows(Record):
    """The runs that are logged as rows of a table."""

    runs: int
    tokens: int | None


class AuditReport(Figures):
    """The whole audit. Its own figures are those of all loops together."""

    NOT_IN_JSON = ("id", "totals", "tz", "table_rows_by_loop", "timeline", "remarks", "to_review")

    since: Instant | None
    until: Instant
    inbox: list[ListedItem]
    findings: list[ShownFinding]  # with one for each item of the inbox
    remarks: list[ShownFinding]  # the other findings
    loops: list[LoopFigures]
    caps: list[CapUse]  # as they stand now
    refusals: list[RefusalCount]
    idle: list[IdleSlots]
    blocks: list[Blockage]
    coordination: Coordination
    table_rows: TableRows
    work: WorkSummary
    tz: tzinfo
    table_rows_by_loop: dict[str, Totals]
    timeline: list[Run]
    to_review: list[ShownProposal]  # this and the timeline are for the HTML page alone


class _Seen(Record):
    """What the audit takes from the ledger."""

    situation: Situation
    work: WorkSummary
    inbox: list[ListedItem]
    unwritten_lines: list[str]
    proposals: list[Proposal]
    older_proposals: dict[str, dict[str, int]]
    to_review: list[ShownProposal]


def audit(repo: Repository, since: float | None, wants_timeline: bool = False) -> AuditReport:
    """Audit the period. With no `since`, the period is the whole history."""

    def look(transaction: Transaction) -> _Seen:
        unwritten = log_keeper.unwritten_lines(repo, transaction)
        inbox = listing.items(repo, transaction)
        shown = [each for each in transaction.ledger.proposals if each.is_open and wants_timeline]
        return _Seen(
            situation=transaction,
            work=summarise(repo, transaction),
            inbox=inbox,
            unwritten_lines=unwritten,
            proposals=proposal_book.known(transaction),
            older_proposals=proposal_book.put_away_so_far(transaction).older,
            to_review=[reviewing.shown(repo, transaction, each, _LONGEST_DIFF) for each in shown],
        )

    # In this order the log is read once: the whole history's reading also makes its index.
    tally = gather(repo, since, wants_timeline)
    seen = views.look_anyway(repo, look)
    situation = seen.situation
    complete(tally, repo, seen.unwritten_lines, situation.now)
    others = concerns.outside_the_inbox(situation, tally, seen.work, LineNumbers(repo), seen.inbox)
    loops = _each_loop(situation, tally)
    total = _all_loops(situation, tally, loops)
    _add_worth(seen, loops, total, since)
    table_rows = added_up(list(tally.table_rows.values()))
    return AuditReport(
        **vars(total),
        since=instant(since),
        until=Instant(situation.now),
        inbox=seen.inbox,
        findings=concerns.findings(concerns.of_items(seen.inbox) + others),
        remarks=concerns.findings(others),
        loops=loops,
        caps=cap_use.of_all_caps(situation),
        refusals=tally.refusals.listed_counts(),
        idle=idle_slots(tally),
        blocks=tally.refusals.listed_blockages(),
        coordination=_coordination(total.totals, tally),
        table_rows=TableRows(table_rows.runs, table_rows.tokens),
        work=seen.work,
        tz=situation.tz,
        table_rows_by_loop=tally.table_rows,
        timeline=tally.timeline,
        to_review=seen.to_review,
    )


def _add_worth(seen: _Seen, loops: list[LoopFigures], total: Figures, since: float | None) -> None:
    older = seen.older_proposals
    total.proposals = worth.of_period(seen.proposals, list(older.values()), total.totals, since)
    for figures in loops:
        own = [proposal for proposal in seen.proposals if proposal.loop == figures.id]
        figures.proposals = worth.of_period(own, [older.get(figures.id, {})], figures.totals, since)
        loop = seen.situation.policy.loops.get(figures.id)
        if loop:
            figures.proposals.advice = worth.advice(loop, own)


def _each_loop(situation: Situation, tally: Tally) -> list[LoopFigures]:
    """List the known loops by priority, and then the other names in the log."""
    policy = situation.policy
    most = peaks(tally.days_of_period(situation.tz).values())
    loops = []
    in_the_log = sorted([*tally.loops, *tally.refusals.counts])
    for name in dict.fromkeys([*policy.priority, *in_the_log]):
        cap = None
        if name in policy.loops:
            cap = policy.loops[name].daily_tokens
        figures = _figures(
            name,
            tally.loops.get(name) or Totals(),
            skips=tally.refusals.total(name, Outcome.SKIPPED),
            defers=tally.refusals.total(name, Outcome.DEFERRED),
            idle=tally.refusals.idle_slots(name),
            cap=cap,
            peak=most.tokens.get(name, 0),
            earlier=tally.earlier_tokens.get(name),
        )
        loops.append(LoopFigures(**vars(figures)))
    return loops


def _all_loops(situation: Situation, tally: Tally, loops: list[LoopFigures]) -> Figures:
    days = tally.days_of_period(situation.tz).values()
    earlier = None
    if tally.earlier_tokens:
        earlier = sum(tally.earlier_tokens.values())
    return _figures(
        "all loops",
        added_up(list(tally.loops.values())),
        skips=sum(loop.skips for loop in loops),
        defers=sum(loop.defers for loop in loops),
        idle=sum(loop.idle_slots for loop in loops),
        cap=situation.policy.aggregate,
        peak=max((sum(day.tokens.values()) for day in days), default=0),
        earlier=earlier,
    )


def _figures(
    name: str,
    totals: Totals,
    *,
    skips: int,
    defers: int,
    idle: int,
    cap: int | None,
    peak: int,
    earlier: int | None,
) -> Figures:
    figures = Figures(
        id=name,
        runs=totals.runs,
        outcomes={word: count for word, count in totals.outcomes.items() if count},
        skips=skips,
        defers=defers,
        idle_slots=idle,
        tokens=totals.tokens,
        tokens_measured=totals.measured,
        tokens_reported=totals.reported,
        tokens_estimated=totals.estimated,
        runs_without_tokens=totals.unknown_runs,
        tokens_previous_period=earlier,
        peak_daily_tokens=None,
        daily_tokens=cap,
        cost_usd=None,
        runs_without_cost=totals.runs - totals.costed_runs,
        mean_duration_s=None,
        max_duration_s=None,
        totals=totals,
        proposals=Worth(),
    )
    if totals.tokens is not None:
        figures.peak_daily_tokens = peak
    if totals.costed_runs:
        figures.cost_usd = round(totals.cost, 6)
    if totals.timed_runs:
        figures.mean_duration_s = round(totals.seconds / totals.timed_runs, 1)
        figures.max_duration_s = totals.longest
    return figures


def _coordination(totals: Totals, tally: Tally) -> Coordination:
    return Coordination(
        superseded_runs=totals.outcomes.get(Outcome.SUPERSEDED, 0),
        superseded_tokens=totals.superseded_tokens,
        reassigned_leases=sum(totals.outcomes.get(kind, 0) for kind in UNFINISHED),
        deferred_seconds=round(tally.refusals.deferred_seconds),
    )


def idle_slots(tally: Tally) -> list[IdleSlots]:
    found = []
    for loop in tally.refusals.counts:
        slots = tally.refusals.idle_slots(loop)
        if slots:
            each = _cost_of_finding_nothing(tally, loop)
            found.append(IdleSlots(loop, slots, each, slots * each))
    return found


def _cost_of_finding_nothing(tally: Tally, loop: str) -> int:
    """Estimate the tokens of a run that finds no work.

    Runs that had work cost far more, and their mean would flatter the saving.
    """
    totals = tally.loops.get(loop)
    if totals and totals.no_op_runs:
        return totals.no_op_tokens // totals.no_op_runs
    if loop in PATTERNS:
        return PATTERNS[loop].no_op_tokens
    return _USUAL_NO_OP
