"""Sums over runs. A run can be taken out again, when a later entry says more about it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.model.spend import Spend
from loopstate.model.terms import Outcome, TokenSource

# A log can hold any number of different words, so these bound the memory that they take.
MAX_NAMES = 500  # of loops, outcomes or reasons
MAX_WORD = 40
OTHER = "other"  # stands for every name past the limit

ADD = 1
TAKE_OUT = -1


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
    no_op_runs: int = 0  # of those that gave a figure
    no_op_tokens: int = 0
    ungated: int = 0  # entries that no lease accounts for
    ungated_line: int = 0

    @property
    def tokens(self) -> int | None:
        """All its tokens. None if there were runs, and none of them gave a figure."""
        if self.runs and self.unknown_runs >= self.runs:
            return None
        return self.measured + self.reported + self.estimated

    def count(self, runs: list[Run], sign: int) -> None:
        """Add runs, or take them out. The sign is ADD or TAKE_OUT."""
        self.runs += sign * len(runs)
        by_outcome: defaultdict[str, list[Run]] = defaultdict(list)
        for run in runs:
            by_outcome[run.kind or run.outcome].append(run)
        for outcome, alike in by_outcome.items():
            self._count_outcome(outcome, alike, sign)
        self._count_spend(runs, sign)
        if Outcome.UNREPORTED in by_outcome:  # nobody knows how long those took
            runs = [run for run in runs if run.kind != Outcome.UNREPORTED]
        durations = [run.duration for run in runs if run.duration is not None]
        self.seconds += sign * sum(durations)
        self.timed_runs += sign * len(durations)
        self.longest = max([self.longest, *durations])

    def _count_outcome(self, outcome: str, runs: list[Run], sign: int) -> None:
        word = outcome[:MAX_WORD] or "unknown"
        if word not in self.outcomes and len(self.outcomes) >= MAX_NAMES:
            word = OTHER
        self.outcomes[word] = self.outcomes.get(word, 0) + sign * len(runs)
        if outcome == Outcome.NO_OP:
            estimate = TokenSource.ESTIMATE
            figures = [run.tokens for run in runs if run.tokens and run.token_source != estimate]
            self.no_op_runs += sign * len(figures)
            self.no_op_tokens += sign * sum(figures)
        elif outcome == Outcome.SUPERSEDED:
            self.superseded_tokens += sign * sum(run.tokens or 0 for run in runs)

    def _count_spend(self, runs: list[Run], sign: int) -> None:
        for run in runs:
            if run.tokens is None:
                self.unknown_runs += sign
            elif run.token_source is TokenSource.REPORTED:
                self.reported += sign * run.tokens
            elif run.token_source is TokenSource.ESTIMATE:
                self.estimated += sign * run.tokens
            else:
                self.measured += sign * run.tokens
            if run.cost is not None:
                self.cost += sign * run.cost
                self.costed_runs += sign


def added_up(parts: list[Totals]) -> Totals:
    outcomes: Counter[str] = Counter()
    for part in parts:
        outcomes += Counter(part.outcomes)
    return Totals(
        runs=sum(part.runs for part in parts),
        outcomes=dict(outcomes),
        measured=sum(part.measured for part in parts),
        reported=sum(part.reported for part in parts),
        estimated=sum(part.estimated for part in parts),
        unknown_runs=sum(part.unknown_runs for part in parts),
        cost=sum(part.cost for part in parts),
        costed_runs=sum(part.costed_runs for part in parts),
        seconds=sum(part.seconds for part in parts),
        timed_runs=sum(part.timed_runs for part in parts),
        longest=max((part.longest for part in parts), default=0),
        superseded_tokens=sum(part.superseded_tokens for part in parts),
    )


class Day(Record):
    """One day's spend. Each field is by loop."""

    tokens: dict[str, int] = {}
    runs: dict[str, int] = {}
    usd: dict[str, float] = {}
    last_line: dict[str, int] = {}

    def count(self, loop: str, runs: list[Run], sign: int) -> None:
        tokens = [run.tokens for run in runs if run.tokens]
        charged = [run for run in runs if (run.tokens or run.is_charged) and not run.is_try]
        self.tokens[loop] = self.tokens.get(loop, 0) + sign * sum(tokens)
        self.runs[loop] = self.runs.get(loop, 0) + sign * len(charged)
        costs = [run.cost for run in runs if run.cost]
        if costs:
            self.usd[loop] = self.usd.get(loop, 0) + sign * sum(costs)
        self.last_line[loop] = runs[-1].line

    def spend(self) -> dict[str, Spend]:
        """Give each loop's spend. Its dollars are only those that were logged."""
        return {
            loop: Spend(tokens, self.runs[loop], self.usd.get(loop, 0), priced=tokens)
            for loop, tokens in self.tokens.items()
        }


def peaks(days: Iterable[Day]) -> Day:
    """Return a day on which each loop does the most that it did on any of these."""
    most = Day()
    for day in days:
        for loop, tokens in day.tokens.items():
            most.tokens[loop] = max(most.tokens.get(loop, 0), tokens)
            most.runs[loop] = max(most.runs.get(loop, 0), day.runs[loop])
        for loop, usd in day.usd.items():
            most.usd[loop] = max(most.usd.get(loop, 0), usd)
    return most
