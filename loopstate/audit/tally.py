"""A period's figures, added up a batch of runs at a time, in bounded memory."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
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
_TIME = attrgetter("at")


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
    gate_is_in_use: bool = False  # some run so far had a lease
    recent: dict[str, list[Run]] = {}  # each loop's newest runs, which more entries may complete
    lapsed: dict[str, Run] = {}  # runs whose result may come much later, by their key
    timeline: list[Run] = []  # the newest entries, oldest first
    problems: list[Problem] = []

    @classmethod
    def empty(cls, since: float, compare_since: float, wants_timeline: bool) -> Tally:
        return cls(since, compare_since, wants_timeline, Refusals(), Incidents())

    def add(self, batch: list[Run], policy: Policy, links: Links) -> None:
        entries = sorted(batch, key=_TIME)
        runs = self._without_refusals(entries, policy)
        calendar = _Calendar(self.days, policy.tz)
        # Two entries are of one run only if one is gated, and a log is often older than the gate.
        if self.gate_is_in_use or any(run.lease is not None for run in runs):
            runs, entries = self._each_run_once(entries, calendar)
        for loop, own_runs in _by_loop(runs).items():
            self._count(loop, own_runs, ADD, calendar)
            if not self.gate_is_in_use:
                self.recent[loop] = (self.recent[loop] + own_runs)[-History.keep :]
        news = [run for run in entries if run.at >= self.since]
        self.incidents.add(news, policy, links)
        if self.wants_timeline:
            in_order = sorted(self.timeline + news[-MAX_TIMELINE:], key=attrgetter("at"))
            self.timeline = in_order[-MAX_TIMELINE:]

    def days_of_period(self, tz: tzinfo) -> dict[str, Day]:
        """List the days, oldest first. The first is whole, since caps are for whole days."""
        first = _date(self.since, tz)
        return {date: self.days[date] for date in sorted(self.days) if date >= first}

    def _without_refusals(self, entries: list[Run], policy: Policy) -> list[Run]:
        """Leave out the refusals. Count them, and the waits that the entries end."""
        runs = []
        for run in entries:
            if run.loop not in self.recent:
                self._see_loop(run, policy)
            if run.loop in self.refusals.waiting:
                self.refusals.end_wait(run.loop, run.at)
            if run.started:
                runs.append(run)
            elif run.at >= self.since:
                self.refusals.add(run)
        return runs

    def _see_loop(self, run: Run, policy: Policy) -> None:
        if len(self.recent) >= MAX_NAMES and run.loop not in policy.loops:
            run.loop = OTHER
        self.recent.setdefault(run.loop, [])

    def _each_run_once(
        self, entries: list[Run], calendar: _Calendar
    ) -> tuple[list[Run], list[Run]]:
        """Take out of the count each run that an entry completes.

        Returns the runs as they now count, and the entries that do not merely repeat a run.
        """
        runs = []
        news = []
        for entry in entries:
            if not entry.started:
                news.append(entry)
                continue
            if entry.replaces:
                self._take_out_lapsed(entry, calendar)
            run, earlier = admit(self.recent[entry.loop], entry, History.keep)
            runs.append(run)
            if earlier:
                self._count(run.loop, [earlier], TAKE_OUT, calendar)
            if not earlier or run.replaces:
                news.append(run)
            if run.lease is not None:
                self._note_gated(run, earlier)
            elif self.gate_is_in_use:  # an entry from before then did not go round it
                self._count_ungated(run, ADD)
        return sorted(runs, key=_TIME), news

    def _take_out_lapsed(self, result: Run, calendar: _Calendar) -> None:
        """Take out of the count the lapsed run that a result replaces.

        `admit` finds a run that is still among the newest.
        """
        lapsed = self.lapsed.pop(result.replaces, None)
        if lapsed and all(each.key != lapsed.key for each in self.recent[result.loop]):
            self._count(lapsed.loop, [lapsed], TAKE_OUT, calendar)

    def _note_gated(self, run: Run, earlier: Run | None) -> None:
        self.gate_is_in_use = True
        if earlier and earlier.lease is None:  # its agent's own entry
            self._count_ungated(earlier, TAKE_OUT)
        if run.kind in RESULT_MAY_COME:
            self.lapsed[run.key] = run
            if len(self.lapsed) > MAX_NAMES:
                oldest = next(iter(self.lapsed))
                del self.lapsed[oldest]

    def _count_ungated(self, run: Run, sign: int) -> None:
        if run.at < self.since or run.in_table:
            return
        totals = _totals_of(run.loop, self.loops)
        totals.ungated = max(0, totals.ungated + sign)
        if sign == ADD:
            totals.ungated_line = run.line

    def _count(self, loop: str, runs: list[Run], sign: int, calendar: _Calendar) -> None:
        """Add a loop's runs, or take them out. The runs are in order of time."""
        for day, of_day in calendar.split(runs):
            day.count(loop, of_day, sign)
        first_of_period = bisect_left(runs, self.since, key=_TIME)
        for run in runs[:first_of_period]:
            if run.at >= self.compare_since and run.tokens is not None and not run.in_table:
                self.earlier_tokens[loop] = self.earlier_tokens.get(loop, 0) + sign * run.tokens
        of_period = runs[first_of_period:]
        rows = [run for run in of_period if run.in_table]
        if rows:
            _totals_of(loop, self.table_rows).count(rows, sign)
            of_period = [run for run in of_period if not run.in_table]
        if of_period:
            _totals_of(loop, self.loops).count(of_period, sign)


def _by_loop(runs: list[Run]) -> dict[str, list[Run]]:
    by_loop = defaultdict(list)
    for run in runs:
        by_loop[run.loop].append(run)
    return by_loop


def _totals_of(loop: str, by_loop: dict[str, Totals]) -> Totals:
    if loop not in by_loop:
        by_loop[loop] = Totals()
    return by_loop[loop]


class _Calendar:
    """The days that runs fall on.

    Finding a time's day is slow, so runs are taken a day at a time, and days are remembered.
    """

    def __init__(self, days: dict[str, Day], tz: tzinfo) -> None:
        self._days = days
        self._tz = tz
        self._known: list[_Span] = []  # in order of time

    def split(self, runs: list[Run]) -> Iterator[tuple[Day, list[Run]]]:
        """Split runs by day. The runs are in order of time."""
        first = 0
        while first < len(runs):
            span = self._span_of(runs[first].at)
            past_last = bisect_left(runs, span.end, lo=first + 1, key=_TIME)
            yield span.day, runs[first:past_last]
            first = past_last

    def _span_of(self, at: float) -> _Span:
        position = bisect_right(self._known, at, key=attrgetter("end"))
        if position == len(self._known) or at < self._known[position].start:
            start = clock.day_start(at, self._tz)
            end = clock.day_start(at, self._tz, days_later=1)
            day = self._days.setdefault(_date(at, self._tz), Day())
            self._known.insert(position, _Span(start, end, day))
        return self._known[position]


class _Span(Record):
    start: float
    end: float
    day: Day


def _date(at: float, tz: tzinfo) -> str:
    return clock.local(at, tz).date().isoformat()
