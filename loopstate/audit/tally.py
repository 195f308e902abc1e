"""A period's totals, added up a batch of runs at a time, in bounded memory."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.audit.incidents import Incidents
from loopstate.model import clock
from loopstate.model.claims import Links
from loopstate.model.count_once import admit
from loopstate.model.history import History
from loopstate.model.places import Problem
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.model.terms import Outcome, TokenSource

MAX_NAMES = 500  # loops, or outcome words; the rest are added up as OTHER
MAX_MARKS = 3000
OTHER = "other"
_WAITS_FOR = clock.HOUR  # at most, after a refusal that names no time to retry


class Totals(Record):
    runs: int = 0
    outcomes: dict[str, int] = {}
    measured: int = 0
    reported: int = 0  # the loop's own word
    estimated: int = 0  # reservations, charged for want of a figure
    unknown_runs: int = 0  # with no figure at all
    cost: float = 0
    costed_runs: int = 0
    seconds: float = 0
    timed_runs: int = 0
    longest: float = 0
    superseded_tokens: int = 0
    ungated: int = 0  # entries that no lease accounts for
    ungated_line: int = 0

    @property
    def tokens(self) -> int | None:
        return (
            self.measured + self.reported + self.estimated
            if self.unknown_runs < self.runs or not self.runs
            else None
        )

    def count(self, run: Run, sign: int) -> None:
        self.runs += sign
        word = (run.kind or run.outcome or "unknown")[:40]
        word = word if word in self.outcomes or len(self.outcomes) < MAX_NAMES else OTHER
        self.outcomes[word] = self.outcomes.get(word, 0) + sign
        if run.tokens is None:
            self.unknown_runs += sign
        elif not run.token_source:
            self.reported += sign * run.tokens
        elif run.token_source == TokenSource.ESTIMATE:
            self.estimated += sign * run.tokens
        else:
            self.measured += sign * run.tokens
        if run.cost is not None:
            self.cost, self.costed_runs = self.cost + sign * run.cost, self.costed_runs + sign
        if run.duration is not None and run.kind != Outcome.UNREPORTED:
            self.seconds, self.timed_runs = (
                self.seconds + sign * run.duration,
                self.timed_runs + sign,
            )
            self.longest = max(self.longest, run.duration)
        if run.kind == Outcome.SUPERSEDED:
            self.superseded_tokens += sign * (run.tokens or 0)


class Tally(Record):
    since: float
    compare_since: float  # runs from here to `since` serve the trend, and the caps of a part-day
    wants_marks: bool = False
    loops: dict[str, Totals] = {}
    table_rows: dict[
        str, Totals
    ] = {}  # logs that are tables: their figures are too rough to mix in
    earlier: dict[str, int] = {}
    days: dict[str, dict[str, list[int]]] = {}  # tokens, runs and a line, by day and loop
    refusals: dict[str, dict[str, int]] = {}  # by loop and "decision reason"
    blocks: dict[str, list[float]] = {}  # times and seconds, by "blocker blocked"
    deferred_seconds: float = 0
    waiting: dict[str, Run] = {}  # each loop's last refusal, until we know when its wait ended
    last_seen: dict[str, float] = {}
    gated: bool = False
    recent: dict[str, list[Run]] = {}
    lapsed: dict[str, Run] = {}  # runs whose result may come much later
    incidents: Incidents | None = None
    marks: list[Run] = []
    problems: list[Problem] = []

    def add(self, batch: list[Run], policy: Policy, links: Links) -> None:
        fresh, tz = [], policy.tz
        start = end = 0.0
        day: dict[str, list[int]] = {}
        for run in sorted(batch, key=lambda run: run.at):
            if (
                run.loop not in self.last_seen
                and len(self.last_seen) >= MAX_NAMES
                and run.loop not in policy.loops
            ):
                run.loop = OTHER
            self.last_seen[run.loop] = max(self.last_seen.get(run.loop, 0), run.at)
            if run.loop in self.waiting:
                self.end_wait(run.loop, run.at)
            if not run.started:
                if run.at >= self.since:
                    self._refused(run)
                    fresh.append(run)
                continue
            self.gated = self.gated or run.lease is not None
            recent = self.recent.setdefault(run.loop, [])
            lapsed = self.lapsed.pop(run.replaces, None) if run.replaces else None
            if lapsed and not any(each.key == lapsed.key for each in recent):
                self._count(lapsed, -1, self._day(lapsed.at, tz))
            run, earlier = admit(recent, run, History.keep)
            if earlier:
                self._count(earlier, -1, self._day(earlier.at, tz))
            if not start <= run.at < end:
                start, end, day = (
                    clock.day_start(run.at, tz),
                    clock.day_start(run.at, tz, 1),
                    self._day(run.at, tz),
                )
            self._count(run, 1, day)
            if run.at >= self.since and (not earlier or run.replaces):
                fresh.append(run)
            if run.kind in (Outcome.UNREPORTED, Outcome.CANCELLED):
                self.lapsed[run.key] = run
                if len(self.lapsed) > MAX_NAMES:
                    del self.lapsed[next(iter(self.lapsed))]
        self.incidents = self.incidents or Incidents()
        self.incidents.add(fresh, policy, links)
        if self.wants_marks:
            self.marks = sorted(self.marks + fresh[-MAX_MARKS:], key=lambda run: run.at)[
                -MAX_MARKS:
            ]

    def _day(self, at: float, tz: tzinfo) -> dict[str, list[int]]:
        return self.days.setdefault(clock.local(at, tz).date().isoformat(), {})

    def _count(self, run: Run, sign: int, day: dict[str, list[int]]) -> None:
        spend = day.setdefault(run.loop, [0, 0, 0])
        spend[:] = spend[0] + sign * (run.tokens or 0), spend[1] + sign, run.line
        if run.at < self.since:
            if run.at >= self.compare_since and run.tokens is not None and not run.in_table:
                self.earlier[run.loop] = self.earlier.get(run.loop, 0) + sign * run.tokens
            return
        group = self.table_rows if run.in_table else self.loops
        totals = group.get(run.loop) or group.setdefault(run.loop, Totals())
        totals.count(run, sign)
        if run.lease is None and (self.gated if sign > 0 else totals.ungated):
            totals.ungated, totals.ungated_line = totals.ungated + sign, run.line

    def _refused(self, run: Run) -> None:
        reasons = self.refusals.setdefault(run.loop, {})
        key = f"{run.kind} {run.reason[:40] if len(reasons) < MAX_NAMES else OTHER}"
        reasons[key] = reasons.get(key, 0) + 1
        if run.blocked_by or run.kind == Outcome.DEFERRED:
            self.waiting[run.loop] = run

    def end_wait(self, loop: str, at: float) -> None:
        """A refused loop waits until it next asks or runs, or until the time that it was given."""
        refusal = self.waiting.pop(loop)
        limit = max(
            refusal.retry_at or 0,
            refusal.at
            + _WAITS_FOR * (refusal.reason in ("collision", "priority") or not refusal.retry_at),
        )
        seconds = max(0, min(at, limit) - refusal.at)
        self.deferred_seconds += seconds * (refusal.kind == Outcome.DEFERRED)
        for blocker in (name for name in refusal.blocked_by if name != loop):
            block = self.blocks.setdefault(f"{blocker} {loop}", [0, 0])
            block[:] = block[0] + 1, block[1] + seconds
