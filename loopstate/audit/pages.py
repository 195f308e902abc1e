"""The audit as Markdown, and as one self-contained HTML page."""

from __future__ import annotations

from loopstate.audit.report import COLUMNS, LEGEND, Report
from loopstate.audit.tally import MAX_MARKS
from loopstate.model import clock, runs
from loopstate.model.runs import Run
from loopstate.model.wording import amount, markdown_text, one_line

GROUPS = ("acted", "idle", "failed", "unfinished", "skipped", "deferred")
_TICKS = 4


def markdown(report: Report) -> str:
    lines = [f"# Loop audit, {report.period}", "", "## Needs a person", ""]
    lines += [
        f"- **{f.rule}**: {markdown_text(f'{f.message} ({f.place})')}" for f in report.findings
    ] or ["Nothing."]
    lines += [
        "",
        "## Loops",
        "",
        f"| {' | '.join(COLUMNS)} |",
        "|---|" + "--:|" * (len(COLUMNS) - 1),
    ]
    lines += [
        f"| {' | '.join(map(markdown_text, row.cells()))} |" for row in (*report.rows, report.total)
    ]
    lines += ["", markdown_text(LEGEND.replace("   ", "; "))]
    for title, sentences in report.sections().items():
        lines += ["", f"## {title}", "", *(f"- {markdown_text(text)}" for text in sentences)]
    return "\n".join(lines)


def html(report: Report) -> str:
    from loopstate.setup.scaffold import render

    # A late result is the same run as the line that it replaces.
    marks = list({run.key if run.lease else id(run): run for run in report.tally.marks}.values())
    whole = len(report.tally.marks) < MAX_MARKS
    start = (
        report.since
        if report.since is not None and whole
        else min((run.at for run in marks), default=report.now - clock.DAY)
    )
    end = max(
        [
            report.now if report.since is not None else 0,
            *(run.end for run in marks),
            start + clock.MINUTE,
        ]
    )
    lanes: dict[str, list[dict[str, str]]] = {row.id: [] for row in report.rows}
    for run in marks:
        left, width = (
            100 * seconds / (end - start) for seconds in (run.at - start, run.end - run.at)
        )
        mark = {
            "left": f"{left:.3f}",
            "width": f"{width:.3f}",
            "group": _group(run),
            "title": _title(run, report),
        }
        lanes.setdefault(run.loop, []).append(mark)
    spec = "%H:%M" if end - start <= 1.5 * clock.DAY else "%d %b"
    ticks = [
        format(clock.local(start + (end - start) * i / _TICKS, report.tz), spec)
        for i in range(_TICKS + 1)
    ]
    return render(
        "audit.html",
        report=report,
        columns=COLUMNS,
        legend=LEGEND,
        lanes=lanes,
        ticks=ticks,
        groups=GROUPS,
        whole=whole,
        limit=MAX_MARKS,
    )


def _group(run: Run) -> str:
    if run.kind in runs.IDLE:
        return "idle"
    return (
        "unfinished" if run.kind in runs.UNFINISHED else run.kind if run.kind in GROUPS else "acted"
    )


def _title(run: Run, report: Report) -> str:
    cost = f"{amount(run.tokens)} tokens" if run.started else run.reason
    parts = (
        f"{clock.local(run.at, report.tz):%F %H:%M}",
        run.loop,
        run.outcome,
        cost,
        ", ".join(run.targets),
        run.error,
    )
    return one_line(" · ".join(filter(None, parts)), 300)
