"""A period's figures, added up a batch of runs at a time, in bounded memory."""

from __future__ import annotations

from datetime import tzinfo
from operator import attrgetter

from loopstate.audit.incidents import Incidents
from loopstate.audit.refusals import Refusals
from loopstate.audit.totals import ADD, MAX_NAMES, OTHER, TAKE_OUT, Day, Totals
from loopstate.model import clock
from loopstate.model.claims import Links
from loopstate.model.count_once import admit
from loopstate.model.history import History
from loopstate.model.places import Problem
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.runs import RESULT_MAY_COME, Run

MAX_TIMELINE = 3000


class Tally(Record):
    since: float
    compare_since: float  # runs from here to `since` serve the trend
    wants_timeline: bool
    refusals: Refusals
    incidents: Incidents
    loops: dict[str, Totals] = {}
    table_rows: dict[str, Totals] = {}  # logs that are tables are too rough to mix in with `loops`
    earlier_tokens: dict[str, int] = {}  # by loop, in the period before
    days: dict[str, Day] = {}  # by ISO date
    names: dict[str, bool] = {}  # of the loops so far: a set, in a form that the cache can hold
    gate_is_in_use: bool = False  # some run so far had a lease
    recent: dict[str, list[Run]] = {}  # each loop's newest runs, which more entries may complete
    lapsed: dict[str, Run] = {}  # runs whose result may come much later, by their key
    timeline: list[Run] = []  # the newest entries, oldest first
    problems: list[Problem] = []

    @classmethod
    def empty(cls, since: float, compare_since: float, wants_timeline: bool) -> Tally:
        return cls(since, compare_since, wants_timeline, Refusals(), Incidents())

    def add(self, batch: list[Run], policy: Policy, links: Links) -> None:
        calendar = _Calendar(self.days, policy.tz)
        news = []  # the period's entries, without those that repeat a run which we know
        for run in sorted(batch, key=attrgetter("at")):
            self._see_loop(run, policy)
            if run.started:
                run, earlier = self._add_run(run, calendar)
                if run.at >= self.since and (not earlier or run.replaces):
                    news.append(run)
            elif run.at >= self.since:
                self.refusals.add(run)
                news.append(run)
        self.incidents.add(news, policy, links)
        if self.wants_timeline:
            in_order = sorted(self.timeline + news[-MAX_TIMELINE:], key=attrgetter("at"))
            self.timeline = in_order[-MAX_TIMELINE:]

    def days_of_period(self, tz: tzinfo) -> dict[str, Day]:
        """Oldest first. The first day is whole, since caps are for whole days."""
        first = _date(self.since, tz)
        return {date: self.days[date] for date in sorted(self.days) if date >= first}

    def _see_loop(self, run: Run, policy: Policy) -> None:
        if run.loop not in self.names:
            if len(self.names) >= MAX_NAMES and run.loop not in policy.loops:
                run.loop = OTHER
            self.names[run.loop] = True
        if run.loop in self.refusals.waiting:
            self.refusals.end_wait(run.loop, run.at)

    def _add_run(self, run: Run, calendar: _Calendar) -> tuple[Run, Run | None]:
        """Returns the run as it now counts, and the earlier version of it that no longer does."""
        if run.lease is not None:
            self.gate_is_in_use = True
        recent = self.recent.setdefault(run.loop, [])
        if run.replaces:
            lapsed = self.lapsed.pop(run.replaces, None)
            # `admit` finds a run that is still among the newest.
            if lapsed and all(each.key != lapsed.key for each in recent):
                self._count(lapsed, TAKE_OUT, calendar)
        run, earlier = admit(recent, run, History.keep)
        if earlier:
            self._count(earlier, TAKE_OUT, calendar)
        self._count(run, ADD, calendar)
        if run.kind in RESULT_MAY_COME:
            self.lapsed[run.key] = run
            if len(self.lapsed) > MAX_NAMES:
                oldest = next(iter(self.lapsed))
                del self.lapsed[oldest]
        return run, earlier

    def _count(self, run: Run, sign: int, calendar: _Calendar) -> None:
        calendar.day_of(run.at).count(run, sign)
        if run.at < self.since:
            if run.at >= self.compare_since and run.tokens is not None and not run.in_table:
                so_far = self.earlier_tokens.get(run.loop, 0)
                self.earlier_tokens[run.loop] = so_far + sign * run.tokens
            return
        by_loop = self.loops
        if run.in_table:
            by_loop = self.table_rows
        if run.loop not in by_loop:
            by_loop[run.loop] = Totals()
        totals = by_loop[run.loop]
        totals.count(run, sign)
        if run.lease is not None:
            return
        # An entry from before the gate came into use did not go round it.
        if (sign == ADD and self.gate_is_in_use) or (sign == TAKE_OUT and totals.ungated):
            totals.ungated += sign
            totals.ungated_line = run.line


class _Calendar:
    """Finds a time's day. That is slow, and the next time is mostly on the same day."""

    def __init__(self, days: dict[str, Day], tz: tzinfo) -> None:
        self._days = days
        self._tz = tz
        self._day = Day()
        self._start = 0.0
        self._end = 0.0

    def day_of(self, at: float) -> Day:
        if not self._start <= at < self._end:
            self._start = clock.day_start(at, self._tz)
            self._end = clock.day_start(at, self._tz, days_later=1)
            self._day = self._days.setdefault(_date(at, self._tz), Day())
        return self._day


def _date(at: float, tz: tzinfo) -> str:
    return clock.local(at, tz).date().isoformat()
