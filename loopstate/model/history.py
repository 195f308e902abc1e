"""The little of the run log that a decision needs."""

from __future__ import annotations

from loopstate.model.clock import DAY
from loopstate.model.count_once import admit
from loopstate.model.places import Problem
from loopstate.model.record import Record
from loopstate.model.runs import UNGATED, Run
from loopstate.model.terms import Outcome, TokenSource

HISTORY_DAYS = 35  # far enough back for a monthly loop's last run


class Spend(Record):
    tokens: int = 0
    runs: int = 0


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
    charges: dict[str, dict[str, int]] = {}  # today's tokens, by loop and by the run's key
    costs: dict[str, dict[str, float]] = {}  # likewise in dollars, of the runs that have a figure
    estimates: dict[str, dict[str, int]] = {}  # those of the charges that are our own guesses
    only_in_ledger: dict[str, Spend] = {}  # today's spend that the log lacks, by loop
    recent: dict[str, list[Run]] = {}  # each loop's newest runs, oldest first
    heard: dict[str, float] = {}  # by loop: the end of its latest entry, which may be a refusal
    attempts: dict[str, dict[str, Attempt]] = {}  # by case-folded target and by the run's key
    all_tokens: int | None = None  # today's, once asked for: each loop's decision needs the sum

    @property
    def horizon(self) -> float:
        """Entries from before then do not count."""
        return self.day_start - HISTORY_DAYS * DAY

    def note_damage(self, problems: list[Problem]) -> None:
        for problem in problems:
            if problem.blocks and not self.damage:
                self.damage = problem

    def add(self, run: Run) -> None:
        """Count a run. Adding a gated run twice changes nothing."""
        if self.all_tokens is None:
            self._add(run)
            return
        before = self.tokens_today(run.loop)
        self._add(run)
        self.all_tokens += self.tokens_today(run.loop) - before

    def _add(self, run: Run) -> None:
        if run.lease:
            self.top_lease = max(self.top_lease, run.lease)
        if run.at >= self.day_end:
            return
        end = run.end
        if end >= self.heard.get(run.loop, 0):
            self.heard[run.loop] = end
        if not run.started:
            return
        charges = self.charges.setdefault(run.loop, {})
        recent = self.recent.setdefault(run.loop, [])
        if run.key in charges:
            if run.lease is None:
                run = run.but(repeated=True)
            if self._adds_nothing(run):
                return
        run, earlier = admit(recent, run, self.keep)
        if earlier or run.agent_entry_id:
            self._forget_other_entries(run, earlier)
        if run.at >= self.day_start and run.is_charged:
            self._charge(run)
        if run.targets and run.end >= self.attempts_since:
            self._add_attempts(run)

    def _adds_nothing(self, run: Run) -> bool:
        """It has been charged, and has left its loop's newest runs since."""
        key = run.key
        if key not in self.charges[run.loop] or run.replaces or run.agent_entry_id:
            return False
        return key not in [each.key for each in self.recent[run.loop]]

    def _charge(self, run: Run) -> None:
        key = run.key
        self.charges[run.loop][key] = run.tokens or 0
        if run.cost is not None:
            self.costs.setdefault(run.loop, {})[key] = run.cost
        if run.token_source == TokenSource.ESTIMATE:
            self.estimates.setdefault(run.loop, {})[key] = run.tokens or 0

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
            self.charges[run.loop].pop(key, None)
            self.costs.get(run.loop, {}).pop(key, None)
            self.estimates.get(run.loop, {}).pop(key, None)
            for target in targets:
                self.attempts.get(target.casefold(), {}).pop(key, None)

    def allow_for(self, totals: dict[str, Spend], itemised: set[str]) -> None:
        """Count the ledger's totals of its older runs, as far as the log lacks those runs.

        `itemised` has the keys of the runs that the ledger still keeps one by one.
        """
        self.all_tokens = None
        for loop, total in totals.items():
            in_log = []
            for key, tokens in self.charges.get(loop, {}).items():
                if not key.startswith(UNGATED) and key not in itemised:
                    in_log.append(tokens)
            self.only_in_ledger[loop] = Spend(
                tokens=max(0, total.tokens - sum(in_log)), runs=max(0, total.runs - len(in_log))
            )

    def tokens_today(self, loop: str | None = None) -> int:
        """One loop's tokens or, with no name, everyone's."""
        if loop is None:
            if self.all_tokens is None:
                loops = self.charges.keys() | self.only_in_ledger.keys()
                self.all_tokens = sum(map(self.tokens_today, loops))
            return self.all_tokens
        tokens = sum(self.charges.get(loop, {}).values())
        if loop in self.only_in_ledger:
            tokens += self.only_in_ledger[loop].tokens
        return tokens

    def runs_today(self, loop: str) -> int:
        return len(self.charges.get(loop, ())) + self.only_in_ledger.get(loop, Spend()).runs

    def past(self, loop: str, now: float) -> list[Run]:
        """A loop's newest runs, without those that an agent dated in the future."""
        return [run for run in self.recent.get(loop, ()) if run.lease is not None or run.at <= now]

    def served(self, loop: str, now: float) -> list[Run]:
        """Of those, the ones that the provider did not turn away."""
        return [run for run in self.past(loop, now) if run.kind != Outcome.RATE_LIMITED]

    def attempts_at(self, names: set[str]) -> list[Attempt]:
        """The attempts at a target under any of its names, oldest first."""
        by_run: dict[str, Attempt] = {}
        for name in names:
            by_run |= self.attempts.get(name, {})
        return sorted(by_run.values(), key=lambda each: (each.end, each.loop, each.kind))
