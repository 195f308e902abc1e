"""The audit as Markdown, and as one self-contained HTML page."""

from __future__ import annotations

import math
from collections.abc import Iterable
from datetime import tzinfo

from loopstate.audit import phrases
from loopstate.audit.report import AuditReport
from loopstate.audit.tally import MAX_TIMELINE
from loopstate.inbox import listing
from loopstate.model import clock
from loopstate.model.proposals import ProposalState
from loopstate.model.record import Record
from loopstate.model.runs import IDLE, UNFINISHED, Run
from loopstate.model.terms import Outcome, Reason, Severity
from loopstate.model.word import Word
from loopstate.model.wording import amount, markdown_text, one_line
from loopstate.work import proposal_words

_NEAR_CAP = 0.8

_MAX_LABELS = 7
_LAST_LABEL = 90  # percent of the lane; one beyond it would stick out


class Colour(Word):
    """A colour, as a class in the page's style sheet."""

    ACTED = "acted"
    IDLE = "idle"
    FAILED = "failed"
    UNFINISHED = "unfinished"
    REFUSED = "refused"
    NO_WORK = "no-work"


def markdown(report: AuditReport) -> str:
    lines = [f"# Loop audit, {phrases.period(report)}"]
    lines += _remarks(phrases.WENT_WRONG, phrases.remarks(report, Severity.ERROR))
    lines += ["", f"## {listing.NEEDS_A_PERSON}", ""]
    for item in report.inbox:
        lines.append(f"- **{markdown_text(listing.label(item, report.until))}**")
        lines += [f"  - {markdown_text(sentence)}" for sentence in listing.sentences(item)]
    if not report.inbox:
        lines.append(phrases.empty_inbox(report))
    lines += _remarks(phrases.WORTH_A_LOOK, phrases.remarks(report, Severity.WARNING))

    tables = phrases.tables(report)
    if not tables:
        lines += ["", "## Runs", "", phrases.NO_ACTIVITY]
    for table in tables:
        alignment = "|---|" + "--:|" * (len(table.columns) - 1)
        lines += ["", f"## {table.title}", "", _markdown_row(table.columns), alignment]
        lines += [_markdown_row(cells) for cells in table.rows]
        if table.notes:
            lines += ["", markdown_text(" ".join(table.notes))]

    for title, sentences in phrases.sections(report).items():
        lines += ["", f"## {title}", ""]
        lines += [f"- {markdown_text(sentence)}" for sentence in sentences]
    return "\n".join(lines) + "\n"


def _remarks(title: str, remarks: list[phrases.Remark]) -> list[str]:
    if not remarks:
        return []
    bullets = [f"- **{remark.kind}**: {markdown_text(str(remark))}" for remark in remarks]
    return ["", f"## {title}", "", *bullets]


def _markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(markdown_text(cell) for cell in cells) + " |"


def html(report: AuditReport) -> str:
    from loopstate.setup.scaffold import render  # jinja2 is slow to import

    return render(
        "audit.html",
        report=report,
        phrases=phrases,
        item_words=listing,
        timeline=draw(report),
        colours=MEANINGS,
        bar_colour=_bar_colour,
        proposal_words=proposal_words,
        fates=_FATES,
    )


def _bar_colour(share_of_cap: float) -> Colour:
    if share_of_cap > 1:
        return Colour.FAILED
    if share_of_cap >= _NEAR_CAP:
        return Colour.REFUSED
    return Colour.ACTED


MEANINGS = {
    Colour.ACTED: "did work",
    Colour.IDLE: "only looked or reported",
    Colour.FAILED: "failed",
    Colour.UNFINISHED: "did not finish",
    Colour.REFUSED: "refused",
    Colour.NO_WORK: "not started: no work",
}
_FATES = {
    ProposalState.ACCEPTED: Colour.ACTED,
    ProposalState.REJECTED: Colour.FAILED,
    ProposalState.WITHDRAWN: Colour.IDLE,
    ProposalState.OPEN: Colour.REFUSED,
}
_COLOURS = {
    **dict.fromkeys(IDLE, Colour.IDLE),
    **dict.fromkeys(UNFINISHED, Colour.UNFINISHED),
    Outcome.FAILED: Colour.FAILED,
    Outcome.RATE_LIMITED: Colour.UNFINISHED,
    Outcome.SKIPPED: Colour.REFUSED,
    Outcome.DEFERRED: Colour.REFUSED,
}


class TimelineMark(Record):
    left: float  # this and the width are percentages of the lane
    width: float
    colour: Colour
    title: str


class AxisLabel(Record):
    left: float
    text: str


class Timeline(Record):
    lanes: dict[str, list[TimelineMark]]
    axis: list[AxisLabel]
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
            colour=_colour(run),
            title=_title(run, report.tz),
        )
        lanes.setdefault(run.loop, []).append(mark)
    return Timeline(lanes, _axis(start, length, report.tz), cut_to)


def _each_run_once(entries: list[Run]) -> list[Run]:
    """List each run once. A late result takes the place of the line that it replaces."""
    runs: dict[str | int, Run] = {}
    for position, run in enumerate(entries):
        if run.lease:
            runs[run.key] = run
        else:
            runs[position] = run
    return list(runs.values())


def _colour(run: Run) -> Colour:
    if not run.started and run.reason == Reason.NO_WORK:
        return Colour.NO_WORK
    return _COLOURS.get(run.kind, Colour.ACTED)


def _axis(start: float, length: float, tz: tzinfo) -> list[AxisLabel]:
    """Label the time axis, at round times on the local clock."""
    step = _step(length)
    spelling = "%H:%M"
    if step >= clock.DAY:
        spelling = "%d %b"
    first_day = clock.local(start, tz).date()
    labels = []
    for seconds in range(0, int(length) + clock.DAY, step):
        time = clock.wall(first_day, seconds, tz)
        left = 100 * (time.timestamp() - start) / length
        if 0 <= left <= _LAST_LABEL:
            labels.append(AxisLabel(left, time.strftime(spelling)))
    return labels


def _step(length: float) -> int:
    least = length / _MAX_LABELS
    for minutes in (1, 5, 15, 30, 60, 120, 240, 360):
        if minutes * clock.MINUTE >= least:
            return minutes * clock.MINUTE
    return math.ceil(least / clock.DAY) * clock.DAY


def _title(run: Run, tz: tzinfo) -> str:
    parts = [f"{clock.local(run.at, tz):%F %H:%M}", run.loop, run.outcome]
    if run.started:
        parts.append(f"{amount(run.tokens)} tokens")
    else:
        parts.append(run.reason)
    parts += [", ".join(run.targets), run.error]
    return one_line(" · ".join(part for part in parts if part), 300)
