"""The audit as one value, from which every form is drawn."""

from __future__ import annotations

from collections import Counter

from loopstate.audit.concerns import concerns, days_of_period
from loopstate.audit.gather import Lines, gather
from loopstate.audit.tally import Totals
from loopstate.decide.situation import Situation
from loopstate.model import clock, runs
from loopstate.model.record import Record
from loopstate.model.terms import Outcome
from loopstate.model.wording import amount, plural
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.work.summary import WorkSummary, summarise


class Row(Record):
    """One loop's period, or the sum of all."""

    id: str
    totals: Totals
    skips: int
    defers: int
    cap: int | None
    peak: int  # the most tokens in any one day, which is what a cap limits
    earlier: int | None  # tokens in the period before

    @property
    def share(self) -> float | None:
        return self.peak / self.cap if self.cap and self.totals.tokens is not None else None

    def as_json(self) -> dict[str, object]:
        totals = self.totals
        return {
            "id": self.id,
            "runs": totals.runs,
            "outcomes": {word: count for word, count in totals.outcomes.items() if count},
            "skips": self.skips,
            "defers": self.defers,
            "tokens": totals.tokens,
            "tokens_measured": totals.measured,
            "tokens_reported": totals.reported,
            "tokens_estimated": totals.estimated,
            "runs_without_tokens": totals.unknown_runs,
            "tokens_previous_period": self.earlier,
            "peak_daily_tokens": None if totals.tokens is None else self.peak,
            "daily_tokens": self.cap,
            "cost_usd": round(totals.cost, 6) if totals.costed_runs else None,
            "runs_without_cost": totals.runs - totals.costed_runs,
            "mean_duration_s": round(totals.seconds / totals.timed_runs, 1)
            if totals.timed_runs
            else None,
            "max_duration_s": totals.longest if totals.timed_runs else None,
        }

    def cells(self) -> list[str]:
        """As under COLUMNS. A `+` marks a sum that leaves out runs whose figure is unknown."""
        totals, share = self.totals, self.share
        trend = (
            f"{totals.tokens / self.earlier - 1:+.0%}"
            if self.earlier and totals.tokens is not None
            else "–"
        )
        return [
            self.id,
            f"{totals.runs:,}",
            f"{self.skips + self.defers:,}",
            clock.span(totals.seconds / totals.timed_runs) if totals.timed_runs else "–",
            "~" * (totals.estimated > 0)
            + amount(totals.tokens)
            + "+" * (0 < totals.unknown_runs < totals.runs),
            "no cap"
            if self.cap is None
            else f"{'?' if share is None else format(share, '.0%')} of {amount(self.cap)}",
            trend,
            f"${totals.cost:,.2f}" + "+" * (totals.costed_runs < totals.runs)
            if totals.costed_runs
            else "?"
            if totals.runs
            else "–",
        ]

    def outcomes(self) -> str:
        counts = Counter(self.totals.outcomes).most_common()
        return ", ".join(f"{count:,} {word}" for word, count in counts[:8] if count) + ", …" * bool(
            counts[8:]
        )


COLUMNS = ("Loop", "Runs", "Refused", "Mean", "Tokens", "Top day", "Trend", "Cost")
LEGEND = "~ includes estimates   + some runs gave no figure   ? unknown"


class Report:
    def __init__(self, repo: Repository, since: float | None, marks: bool = False) -> None:
        def look(t: Transaction) -> tuple[Situation, WorkSummary, list[str]]:
            return t, summarise(repo, t), t.unwritten_lines()

        s, self.work, lines = views.look_anyway(repo, look)
        self.tally = tally = gather(repo, since, s.now, commit.unlogged(repo, lines), marks)
        self.since, self.now, self.tz = since, s.now, s.tz
        self.findings = concerns(s, tally, self.work, Lines(repo))
        days = days_of_period(s, tally).values()
        self.refusals = [
            (loop, *key.partition(" ")[::2], n)
            for loop, keys in tally.refusals.items()
            for key, n in sorted(keys.items())
        ]
        self.blocks = [
            (*key.rpartition(" ")[::2], int(n), seconds)
            for key, (n, seconds) in sorted(tally.blocks.items())
        ]
        refused: Counter[tuple[str, str]] = Counter()
        for loop, kind, _, count in self.refusals:
            refused[loop, kind] += count
        peaks: dict[str, int] = {}
        for id, spend in (item for day in days for item in day.items()):
            peaks[id] = max(peaks.get(id, 0), spend[0])
        self.rows = [
            Row(
                id,
                tally.loops.get(id) or Totals(),
                refused[id, Outcome.SKIPPED],
                refused[id, Outcome.DEFERRED],
                s.policy.loops[id].daily_tokens if id in s.policy.loops else None,
                peaks.get(id, 0),
                tally.earlier.get(id),
            )
            for id in dict.fromkeys([*s.policy.priority, *tally.loops, *tally.refusals])
        ]
        self.total = Row(
            "all loops",
            _sum(list(tally.loops.values())),
            sum(row.skips for row in self.rows),
            sum(row.defers for row in self.rows),
            s.policy.aggregate,
            max((sum(spend[0] for spend in day.values()) for day in days), default=0),
            sum(tally.earlier.values()) if tally.earlier else None,
        )
        self.table_rows = _sum(list(tally.table_rows.values()))

    @property
    def period(self) -> str:
        start = (
            "the start" if self.since is None else f"{clock.local(self.since, self.tz):%F %H:%M}"
        )
        return f"{start} to {clock.local(self.now, self.tz):%F %H:%M %Z}"

    def coordination(self) -> dict[str, float]:
        outcomes = self.total.totals.outcomes
        return {
            "superseded_runs": outcomes.get(Outcome.SUPERSEDED, 0),
            "superseded_tokens": self.total.totals.superseded_tokens,
            "reassigned_leases": sum(outcomes.get(kind, 0) for kind in runs.UNFINISHED),
            "deferred_seconds": round(self.tally.deferred_seconds),
        }

    def sections(self) -> dict[str, list[str]]:
        """The sentences that follow the table, under their headings."""
        totals, costs = self.total.totals, self.coordination()
        sources = (
            (totals.measured, "measured"),
            (totals.reported, "reported by the loops"),
            (totals.estimated, "estimated"),
        )
        tokens = [f"{amount(count)} {how}" for count, how in sources if count]
        tokens += [f"{plural(totals.unknown_runs, 'run')} with no figure"] * bool(
            totals.unknown_runs
        )
        outcomes = [f"{row.id}: {row.outcomes()}" for row in self.rows if row.totals.runs]
        outcomes += [f"Tokens: {', '.join(tokens)}"] * bool(tokens)
        for id, each in self.tally.table_rows.items():
            outcomes.append(
                f"{id}, in table rows and not counted above: "
                f"{plural(each.runs, 'run')}, {amount(each.tokens)} tokens"
            )
        refused = [
            f"{loop}: {count:,} {kind}{reason and ', ' + reason}"
            for loop, kind, reason, count in self.refusals
        ]
        refused += [
            f"{a} blocked {b} {plural(n, 'time')}, for {clock.span(seconds)}"
            for a, b, n, seconds in self.blocks
        ]
        coordination = [
            f"{plural(int(costs['superseded_runs']), 'superseded run')} ("
            f"{amount(costs['superseded_tokens'])} tokens), "
            f"{plural(int(costs['reassigned_leases']), 'lease')} taken back, "
            f"{clock.span(costs['deferred_seconds'])} spent deferred"
        ] * any(costs.values())
        coordination += self.work.savings()
        sections = {"Outcomes": outcomes, "Refusals": refused, "Cost of coordination": coordination}
        return {title: lines for title, lines in sections.items() if lines}

    def as_json(self) -> dict[str, object]:
        total = self.total.as_json()
        del total["id"]
        return {
            "since": clock.iso_or_none(self.since),
            "until": clock.iso(self.now),
            **total,
            "findings": [finding.as_json() for finding in self.findings],
            "loops": [row.as_json() for row in self.rows],
            "refusals": [
                dict(zip(("loop", "outcome", "reason", "count"), each, strict=True))
                for each in self.refusals
            ],
            "blocks": [
                dict(zip(("blocker", "blocked", "count", "seconds"), each, strict=True))
                for each in self.blocks
            ],
            "coordination": self.coordination(),
            "table_rows": {"runs": self.table_rows.runs, "tokens": self.table_rows.tokens},
            "work": vars(self.work),
        }


def _sum(parts: list[Totals]) -> Totals:
    total = Totals(longest=max((part.longest for part in parts), default=0))
    for name in set(Totals._fields) - {"outcomes", "longest"}:
        setattr(total, name, sum(getattr(part, name) for part in parts))
    total.outcomes = dict(sum((Counter(part.outcomes) for part in parts), Counter()))
    return total
