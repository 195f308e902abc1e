"""The audit as Markdown, and as one self-contained HTML page."""

from __future__ import annotations

from collections.abc import Iterable

from loopstate.audit import phrases, timeline
from loopstate.audit.report import AuditReport
from loopstate.audit.timeline import Colour
from loopstate.model.wording import markdown_text

_NEAR_CAP = 0.8


def markdown(report: AuditReport) -> str:
    lines = [f"# Loop audit, {phrases.period(report)}", "", "## Needs a person", ""]
    for finding in report.findings:
        text = markdown_text(f"{finding.message} ({finding.path}:{finding.line})")
        lines.append(f"- **{finding.rule}**: {text}")
    if not report.findings:
        lines.append("Nothing.")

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


def _markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(markdown_text(cell) for cell in cells) + " |"


def html(report: AuditReport) -> str:
    from loopstate.setup.templates import render  # jinja2 is slow to import

    return render(
        "audit.html",
        report=report,
        phrases=phrases,
        timeline=timeline.draw(report),
        colours=timeline.MEANINGS,
        bar_colour=_bar_colour,
    )


def _bar_colour(share_of_cap: float) -> Colour:
    if share_of_cap > 1:
        return Colour.FAILED
    if share_of_cap >= _NEAR_CAP:
        return Colour.REFUSED
    return Colour.ACTED
