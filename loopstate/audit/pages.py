"""The audit as Markdown, and as one self-contained HTML page."""

from __future__ import annotations

from collections.abc import Iterable

from loopstate.audit import item_words, phrases, timeline
from loopstate.audit.report import AuditReport
from loopstate.audit.timeline import Colour
from loopstate.model.terms import Severity
from loopstate.model.wording import markdown_text

_NEAR_CAP = 0.8


def markdown(report: AuditReport) -> str:
    lines = [f"# Loop audit, {phrases.period(report)}"]
    lines += _remarks(phrases.WENT_WRONG, phrases.remarks(report, Severity.ERROR))
    lines += ["", f"## {item_words.NEEDS_A_PERSON}", ""]
    for item in report.inbox:
        lines.append(f"- **{markdown_text(item_words.label(item, report.until))}**")
        lines += [f"  - {markdown_text(sentence)}" for sentence in item_words.sentences(item)]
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
    from loopstate.setup.templates import render  # jinja2 is slow to import

    return render(
        "audit.html",
        report=report,
        phrases=phrases,
        item_words=item_words,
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
