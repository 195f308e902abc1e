"""The little of the run log that a decision needs."""

from __future__ import annotations

from collections.abc import Container
from datetime import tzinfo

from loopstate.model.clock import DAY, day_start
from loopstate.model.count_once import admit
from loopstate.model.places import Problem
from loopstate.model.record import Record
from loopstate.model.runs import UNGATED, Run
from loopstate.model.spend import (
    ALL,
    SELF_LOGGED,
    ByLoop,
    Spend,
    charge,
    day_key,
    loops_in,
    with_runs,
)
from loopstate.model.terms import Outcome
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

HISTORY_DAYS = 35  # far enough back for a monthly loop's last run


class Attempt(Record):
    """A run that tried to mend a target, or changed it, or both."""

    end: float
    loop: str
    kind: Outcome
    changed: bool = True
    tried: bool = True


class History(Record):
    day_start: float
    day_end: float
    attempts_since: float
    keep: int = 12  # how many of each loop's newest runs
    top_lease: int = 0
    damage: Problem | None = None  # why the log's spend cannot be known
    counts_since: float | None = None  # an earlier day's start, under a cap for a week or a month
    charges: dict[str, dict[str, list[Any]]] = {}  # by loop and key: a run's time, and its Spend
    today: ByLoop = {}  # their sums, and that for ALL
    earlier: dict[str, ByLoop] = {}  # the days before, by `day_key`
    earlier_gated: dict[str, ByLoop] = {}  # of those, what the ledger may know too
    sums: dict[str, ByLoop] = {}  # of `earlier`, from each day that has been asked about
    recent: dict[str, list[Run]] = {}  # each loop's newest runs, oldest first
    tries: dict[str, list[Run]] = {}  # the same for `run --try`, of which only the spend counts
    heard: dict[str, float] = {}  # by loop: the end of its latest entry, which may be a refusal
    attempts: dict[str, dict[str, Attempt]] = {}  # by case-folded target and by the run's key

    @property
    def horizon(self) -> float:
        """The time before which entries do not count."""
        return self.day_start - HISTORY_DAYS * DAY

    def note_damage(self, problems: list[Problem]) -> None:
        for problem in problems:
            if problem.blocks and not self.damage:
                self.damage = problem

    def add(self, run: Run) -> Run | None:
        """Count a run, and return the entry that it takes the place of, if any.

        Adding a gated run twice changes nothing.
        """
        if run.lease:
            self.top_lease = max(self.top_lease, run.lease)
        if run.at >= self.day_end:
            return None
        end = run.end
        if end >= self.heard.get(run.loop, 0) and not run.is_try:
            self.heard[run.loop] = end
        if not run.started:
            return None
        charges = self.charges.setdefault(run.loop, {})
        recent = (self.tries if run.is_try else self.recent).setdefault(run.loop, [])
        if run.key in charges:
            if run.lease is None:
                run = run.but(repeated=True)
            if self._adds_nothing(run, recent):
                return None
        run, earlier = admit(recent, run, self.keep)
        if earlier or run.agent_entry_id:
            self._forget_other_entries(run, earlier)
        if run.at >= self.day_start and run.is_charged:
            self._charge(run)
        if run.targets and run.end >= self.attempts_since and not run.is_try:
            self._add_attempts(run)
        return earlier

    def add_new(self, run: Run, tz: tzinfo) -> None:
        """Count a run that has only just ended, so that no sum of an earlier day has it yet."""
        replaced = self.add(run)
        for each, sign in ((run, 1), (replaced, -1)):
            if each and each.at < self.day_start and each.started and each.is_charged:
                day = self.earlier.setdefault(day_key(day_start(each.at, tz)), {})
                charge(day, each.loop, Spend.of(each), sign)
                self.sums = {}

    def _adds_nothing(self, run: Run, recent: list[Run]) -> bool:
        """Say whether a run has been charged, and has left its loop's newest runs since."""
        key = run.key
        if key not in self.charges[run.loop] or run.replaces or run.agent_entry_id:
            return False
        return key not in [each.key for each in recent]

    def _charge(self, run: Run) -> None:
        self._refund(run.loop, run.key)
        spend = Spend.of(run)
        self.charges[run.loop][run.key] = [run.at, *spend.row]
        self._add_to_today(run.loop, spend)

    def _refund(self, loop: str, key: str) -> None:
        row = self.charges[loop].pop(key, None)
        if row:
            self._add_to_today(loop, Spend(*row[1:]), sign=-1)

    def _add_to_today(self, loop: str, spend: Spend, sign: int = 1) -> None:
        charge(self.today, loop, spend, sign)
        charge(self.today, ALL, spend, sign)

    def _add_attempts(self, run: Run) -> None:
        changed = set(run.changed_targets)
        for target in run.targets:
            if run.is_attempt or target in changed:
                attempt = Attempt(run.end, run.loop, run.kind, target in changed, run.is_attempt)
                self.attempts.setdefault(target.casefold(), {})[run.key] = attempt

    def _forget_other_entries(self, run: Run, earlier: Run | None) -> None:
        keys = []
        targets = list(run.targets)
        if earlier:
            keys.append(earlier.key)
            targets += earlier.targets
        if run.agent_entry_id:  # that entry may have left the newest runs by now
            keys.append(UNGATED + run.agent_entry_id)
        for key in keys:
            self._refund(run.loop, key)
            for target in targets:
                self.attempts.get(target.casefold(), {}).pop(key, None)

    def gated(self, loop: str, without: Container[str] = ()) -> Spend:
        """Add up today's gated runs of a loop, but for those with these keys."""
        total = Spend()
        for key, row in self.charges.get(loop, {}).items():
            if not key.startswith(UNGATED) and key not in without:
                total.add(Spend(*row[1:]))
        return total

    def allow_for(self, totals: dict[str, ByLoop], runs: list[Run], tz: tzinfo) -> None:
        """Count the ledger's spend, as far as the log lacks it.

        `runs` are those that the ledger keeps one by one, and `totals` has each day's others.
        """
        for run in runs:
            self.add(run)
        itemised = {run.key for run in runs}
        today = totals.get(day_key(self.day_start), {})
        for loop in loops_in(today):
            self._add_to_today(loop, today[loop].beyond(self.gated(loop, without=itemised)))
        if self.counts_since is None:
            return
        for day, by_loop in with_runs(totals, runs, tz).items():
            if self.counts_since <= float(day) < self.day_start:
                for loop in loops_in(by_loop):
                    self._allow_for_day(day, loop, by_loop)

    def _allow_for_day(self, day: str, loop: str, totals: ByLoop) -> None:
        """Count what the log lacks of a loop's earlier day.

        Where the log lacks our line, it may have the agent's, which it takes for an ungated run.
        """
        logged = self.earlier.setdefault(day, {})
        gated = self.earlier_gated.get(day, {}).get(loop, Spend())
        ungated = logged.get(loop, Spend()).beyond(gated)
        self_logged = totals.get(SELF_LOGGED + loop, Spend())
        known = self_logged.beyond(self_logged.beyond(ungated))  # the lesser of the two
        known.add(gated)
        charge(logged, loop, totals[loop].beyond(known))

    def spend(self, since: float, loop: str = ALL) -> Spend:
        """Add up the runs that began since the start of this hour, of today, or of a past day."""
        total = Spend()
        if since > self.day_start:
            for name in self.charges if loop == ALL else [loop]:
                for at, *row in self.charges.get(name, {}).values():
                    if at >= since:
                        total.add(Spend(*row))
            return total
        total.add(self.today.get(loop, total))
        if since < self.day_start:
            total.add(self._before_today(since).get(loop, Spend()))
        return total

    def _before_today(self, since: float) -> ByLoop:
        if day_key(since) not in self.sums:
            sums = self.sums[day_key(since)] = {}
            for day, by_loop in self.earlier.items():
                if float(day) >= since:
                    for loop, spend in by_loop.items():
                        charge(sums, loop, spend)
                        charge(sums, ALL, spend)
        return self.sums[day_key(since)]

    @property
    def spenders(self) -> set[str]:
        """The names under which anything was spent, on any of the days."""
        return set(self.today).union(*self.earlier.values()) - {ALL}

    def tokens_today(self, loop: str = ALL) -> int:
        return self.spend(self.day_start, loop).tokens

    def runs_today(self, loop: str) -> int:
        return self.spend(self.day_start, loop).runs

    def on_a_later_day(self, day_start: float, day_end: float) -> History:
        """Carry this forward, for a simulation. Today's spend becomes that of an earlier day."""
        spent = {loop: spend for loop, spend in self.today.items() if loop != ALL}
        earlier = {day: each for day, each in self.earlier.items() if float(day) >= self.horizon}
        earlier[day_key(self.day_start)] = spent
        later = History(day_start, day_end, day_start - DAY, self.keep)
        return later.but(recent=self.recent, attempts=self.attempts, earlier=earlier)

    def past(self, loop: str, now: float) -> list[Run]:
        """List a loop's newest runs, without those that an agent dated in the future."""
        return [run for run in self.recent.get(loop, ()) if run.lease is not None or run.at <= now]

    def served(self, loop: str, now: float) -> list[Run]:
        """List a loop's past runs that the provider did not turn away."""
        return [run for run in self.past(loop, now) if run.kind != Outcome.RATE_LIMITED]

    def attempts_at(self, names: set[str]) -> list[Attempt]:
        """List the attempts at a target under any of its names, oldest first."""
        by_run: dict[str, Attempt] = {}
        for name in names:
            by_run |= self.attempts.get(name, {})
        return sorted(by_run.values(), key=lambda each: (each.end, each.loop, each.kind))
