"""Replay a quiet and a busy week through `tick`, and through plain cron. It is a simulation.

One part counts what an accepted fix costs, and the other how often an agent is started.
"""

import argparse
import json
import statistics
import tempfile
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import replay_fixes
from replay_stage import PERIODS, WHEN, Stage, Start
from replay_week import CI, WEEKS, Event, Week, seeded

from loopstate.model.clock import DAY, HOUR, MINUTE, span
from loopstate.model.names import PATTERNS
from loopstate.model.wording import amount

STARTERS = ("cron", "tick")
WARM_UP = 2 * HOUR  # with each loop's first look, which always finds work; it is not counted


@dataclass
class Score:
    starts: int = 0
    idle_starts: int = 0  # of the loops that can have a `when`
    turned_away: int = 0
    starts_in_known_limit: int = 0
    tokens: int = 0
    idle_tokens: int = 0
    never_served: int = 0
    never_servable: int = 0  # of those, the red spells in which the provider served no slot
    resumes: int = 0
    delays: dict[str, list[float]] = field(default_factory=dict)  # by loop


class Judge:
    """It goes by the week's events and the agent's own record, and not by loopstate's log."""

    def __init__(self, week: Week) -> None:
        self._week = week
        self._limit_is_known = False
        self.unserved = list(week.events)
        self.score = Score()

    def see(self, start: Start) -> None:
        """After the week a start still serves its events, and counts for nothing else."""
        week = self._week
        score = self.score if start.at in week.period else Score()
        score.starts += 1
        if start.at in week.usage_limit:
            score.starts_in_known_limit += self._limit_is_known
            self._limit_is_known = True
        pattern = PATTERNS[start.loop]
        if self._provider_is_down(start.at):
            score.turned_away += 1
        elif self._serve(start) or start.loop not in WHEN:
            score.tokens += pattern.report_tokens
        else:
            score.idle_starts += 1
            score.idle_tokens += pattern.no_op_tokens
            score.tokens += pattern.no_op_tokens

    def _provider_is_down(self, at: float) -> bool:
        return at in self._week.usage_limit or at in self._week.outage

    def _serve(self, start: Start) -> bool:
        """Whether it had work. With no target, as under cron, it serves every pull request."""
        served = [
            event
            for event in self.unserved
            if event.loop == start.loop
            and start.at in event.lasts
            and start.target in ("", event.target)
        ]
        for event in served:
            self.unserved.remove(event)
            self.score.delays.setdefault(start.loop, []).append(start.at - event.lasts.start)
        return bool(served) or (start.loop == CI and self._week.is_red(start.at))

    def has_work_left(self, now: float) -> bool:
        return any(now < event.lasts.end for event in self.unserved)

    def close(self) -> Score:
        self.score.never_served = len(self.unserved)
        self.score.never_servable = sum(map(self._had_no_slot, self.unserved))
        return self.score

    def _had_no_slot(self, event: Event) -> bool:
        if event.loop != CI:
            return False
        minutes = range(int(event.lasts.start), int(event.lasts.end) + 1)
        slots = [at for at in minutes if at % PERIODS[CI] == 0 and at in event.lasts]
        return all(map(self._provider_is_down, slots))


def replay(week: Week, folder: Path, by_cron: bool) -> Score:
    stage = Stage(folder, week)
    judge = Judge(week)
    now = week.period.start - WARM_UP
    while now < week.period.end or (now < week.period.end + DAY and judge.has_work_left(now)):
        stage.move_to(now)
        for start in stage.cron(now) if by_cron else stage.tick(now):
            judge.see(start)
        now += MINUTE
    if not by_cron:
        judge.score.resumes = stage.resumes_needed(now)
    return judge.close()


def column(score: Score, cron: Score) -> dict[str, str]:
    cells = {
        "Agent starts": f"{score.starts:,}",
        "Against cron": f"{score.starts / cron.starts:.3f}",
        "Starts with no work": f"{score.idle_starts:,}",
        "Tokens": amount(score.tokens),
        "Of those, on no work": amount(score.idle_tokens),
        "Events never served": str(score.never_served),
        "Of those, with the provider down at every slot": str(score.never_servable),
    }
    for loop in WHEN:
        delays = score.delays.get(loop)
        median = span(statistics.median(delays)) if delays else "–"
        cells[f"Median delay of {loop}, period {span(PERIODS[loop])}"] = median
    return cells | {
        "Starts that the provider turned away": str(score.turned_away),
        "Of those, during a known usage limit": str(score.starts_in_known_limit),
        "`resume`s needed": str(score.resumes),
    }


def table(columns: dict[str, dict[str, str]]) -> str:
    rows = [f"| | {' | '.join(columns)} |", "|---|" + "--:|" * len(columns)]
    for measure in next(iter(columns.values())):
        rows.append(f"| {measure} | {' | '.join(cells[measure] for cells in columns.values())} |")
    return "\n".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--week", choices=WEEKS, help="default: both")
    parser.add_argument("--part", choices=("fixes", "starts"), help="default: both")
    parser.add_argument("--seed", type=int, default=int(time.time()) % 10_000)
    parser.add_argument("--days", type=int, choices=range(1, 8), default=7)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    scores: dict[str, dict[str, object]] = {"fixes": {}, "starts": {}}
    texts = [f"A simulation: seed {args.seed}, {args.days} days."]
    for name in [args.week] if args.week else WEEKS:
        with tempfile.TemporaryDirectory() as folder:
            if args.part != "starts":
                fixes = replay_fixes.scores(name, args.seed, args.days, Path(folder))
                ours = fixes["loopstate"]
                columns = {each: replay_fixes.column(fixes[each], ours) for each in fixes}
                texts += [f"The fixes of a {name} week:", table(columns)]
                scores["fixes"][name] = fixes
            if args.part != "fixes":
                week = seeded(args.seed, WEEKS[name], args.days)
                starts = {
                    each: replay(week, Path(folder, each), each == "cron") for each in STARTERS
                }
                columns = {each: column(starts[each], starts["cron"]) for each in starts}
                texts += [f"The starts of a {name} week:", table(columns)]
                scores["starts"][name] = starts
    print(json.dumps(scores, default=asdict) if args.json else "\n\n".join(texts))


if __name__ == "__main__":
    main()
