"""The HTML page's timeline: a lane for each loop, with a mark for each entry."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.audit.report import AuditReport
from loopstate.audit.tally import MAX_TIMELINE
from loopstate.model import clock
from loopstate.model.record import Record
from loopstate.model.runs import IDLE, UNFINISHED, Run
from loopstate.model.terms import Outcome
from loopstate.model.word import Word
from loopstate.model.wording import amount, one_line

_AXIS_STEPS = 4


class Colour(Word):
    """Each is a class in the page's style sheet."""

    ACTED = "acted"
    IDLE = "idle"
    FAILED = "failed"
    UNFINISHED = "unfinished"
    SKIPPED = "skipped"
    DEFERRED = "deferred"


_COLOURS = {
    **dict.fromkeys(IDLE, Colour.IDLE),
    **dict.fromkeys(UNFINISHED, Colour.UNFINISHED),
    Outcome.FAILED: Colour.FAILED,
    Outcome.RATE_LIMITED: Colour.DEFERRED,
    Outcome.SKIPPED: Colour.SKIPPED,
    Outcome.DEFERRED: Colour.DEFERRED,
}


class TimelineMark(Record):
    left: float  # this and the width are percentages of the lane
    width: float
    colour: Colour
    title: str


class Timeline(Record):
    lanes: dict[str, list[TimelineMark]]
    axis: list[str]
    cut_to: int | None  # how many entries it shows, if the period may have had more


def draw(report: AuditReport) -> Timeline:
    runs = _each_run_once(report.timeline)
    cut_to = None
    if len(report.timeline) >= MAX_TIMELINE:
        cut_to = MAX_TIMELINE

    start: float | None = report.since
    if start is None or cut_to:
        start = min((run.at for run in runs), default=report.until - clock.DAY)
    ends = [start + clock.MINUTE] + [run.end for run in runs]
    if report.since is not None:
        ends.append(report.until)
    length = max(ends) - start

    lanes: dict[str, list[TimelineMark]] = {loop.id: [] for loop in report.loops}
    for run in runs:
        mark = TimelineMark(
            left=100 * (run.at - start) / length,
            width=100 * (run.end - run.at) / length,
            colour=_COLOURS.get(run.kind, Colour.ACTED),
            title=_title(run, report.tz),
        )
        lanes.setdefault(run.loop, []).append(mark)
    return Timeline(lanes, _axis(start, length, report.tz), cut_to)


def _each_run_once(entries: list[Run]) -> list[Run]:
    """A late result takes the place of the line that it replaces."""
    runs: dict[str | int, Run] = {}
    for position, run in enumerate(entries):
        if run.lease:
            runs[run.key] = run
        else:
            runs[position] = run
    return list(runs.values())


def _axis(start: float, length: float, tz: tzinfo) -> list[str]:
    spelling = "%d %b"
    if length <= 1.5 * clock.DAY:
        spelling = "%H:%M"
    times = [start + length * step / _AXIS_STEPS for step in range(_AXIS_STEPS + 1)]
    return [clock.local(at, tz).strftime(spelling) for at in times]


def _title(run: Run, tz: tzinfo) -> str:
    parts = [f"{clock.local(run.at, tz):%F %H:%M}", run.loop, run.outcome]
    if run.started:
        parts.append(f"{amount(run.tokens)} tokens")
    else:
        parts.append(run.reason)
    parts += [", ".join(run.targets), run.error]
    return one_line(" · ".join(part for part in parts if part), 300)
