"""The report's tables and sentences, which the text, Markdown and HTML forms share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping

from loopstate.audit.report import AuditReport, Figures
from loopstate.decide import cap_use
from loopstate.model import clock
from loopstate.model.clock import duration_text
from loopstate.model.reasons import refusal_sentences
from loopstate.model.record import Record
from loopstate.model.terms import Outcome, Reason, Severity
from loopstate.model.wording import NOT_APPLICABLE, amount, dollars, one_line, plural

BUSIEST_DAY = "Busiest day"
FIXES = "Fixes"
WENT_WRONG = "Went wrong"
WORTH_A_LOOK = "Worth a look"
NO_ACTIVITY = "No loop has run or been refused in this period."
_UNKNOWN = "unknown"
_MAX_OUTCOMES = 8
_MAX_ALIKE = 5  # findings of one kind


class FigureTable(Record):
    title: str
    columns: list[str]
    rows: list[list[str]]  # one for each of the report's loops, and then one for all
    notes: list[str]


class Remark(Record):
    kind: str
    text: str
    place: str = ""

    def __str__(self) -> str:
        if not self.place:
            return self.text
        return f"{self.text} ({self.place})"


def remarks(report: AuditReport, severity: Severity) -> list[Remark]:
    """List the findings that are no items of the inbox. A long row of one kind is cut short."""
    by_kind: dict[str, list[Remark]] = {}
    for finding in report.remarks:
        if finding.severity == severity:
            place = f"{finding.path}:{finding.line}"
            remark = Remark(finding.rule, one_line(finding.message, 600), place)
            by_kind.setdefault(finding.rule, []).append(remark)
    shown = []
    for kind, alike in by_kind.items():
        shown += alike[:_MAX_ALIKE]
        if len(alike) > _MAX_ALIKE:
            shown.append(Remark(kind, f"and {len(alike) - _MAX_ALIKE:,} more; --json has them"))
    return shown


def empty_inbox(report: AuditReport) -> str:
    if remarks(report, Severity.ERROR):
        return "Nothing besides the above."
    return "Nothing."


def period(report: AuditReport) -> str:
    end = f"{clock.local(report.until, report.tz):%F %H:%M %Z}"
    if report.since is None:
        return f"the start to {end}"
    return f"{clock.local(report.since, report.tz):%F %H:%M} to {end}"


def tables(report: AuditReport) -> list[FigureTable]:
    """Make the report's tables.

    Times and tokens are kept apart, so that one is never taken for the other.
    """
    if not (report.runs or report.skips or report.defers or report.proposals.count):
        return []
    runs = {
        "Runs": lambda figures: f"{figures.runs:,}",
        "Failed": lambda figures: f"{figures.outcomes.get(Outcome.FAILED, 0):,}",
        "Times refused": lambda figures: f"{figures.skips + figures.defers - figures.idle_slots:,}",
        "Average duration": _mean_duration,
    }
    spend = {"Tokens": _tokens, "Since last period": _trend, BUSIEST_DAY: _top_day, "Cost": _cost}
    found = [
        _table("Runs", report, runs, notes=[]),
        _table("Spend", report, spend, notes=_token_sources(report)),
    ]
    return [_fixes(report), *found] if report.proposals.count else found


def _fixes(report: AuditReport) -> FigureTable:
    columns = {
        "Accepted": lambda figures: f"{figures.proposals.accepted:,}",
        "Rejected": lambda figures: f"{figures.proposals.rejected:,}",
        "Withdrawn": lambda figures: f"{figures.proposals.withdrawn:,}",
        "Open": lambda figures: f"{figures.proposals.open:,}",
        "Tokens each": _tokens_per_accepted,
        "Cost each": _cost_per_accepted,
    }
    notes = []
    if report.proposals.accepted:
        notes.append('"Each" is all the runs\' spend, divided by the accepted fixes.')
    if report.proposals.withdrawn:
        notes.append("A withdrawn fix was ignored for 30 days, or conflicted with main.")
    return _table(FIXES, report, columns, notes)


def _tokens_per_accepted(figures: Figures) -> str:
    tokens = figures.proposals.tokens_per_accepted
    return NOT_APPLICABLE if tokens is None else amount(tokens)


def _cost_per_accepted(figures: Figures) -> str:
    usd = figures.proposals.usd_per_accepted
    if usd is None:
        return NOT_APPLICABLE
    return f"at least {dollars(usd)}" if figures.runs_without_cost else dollars(usd)


def _table(
    title: str,
    report: AuditReport,
    columns: Mapping[str, Callable[[Figures], str]],
    notes: list[str],
) -> FigureTable:
    """Make one table. A column that says nothing of any loop is left out."""
    everyone = [*report.loops, report]
    table = FigureTable(title, ["Loop"], [[figures.id] for figures in everyone], notes)
    for name, cell_of in columns.items():
        cells = [cell_of(figures) for figures in everyone]
        if set(cells) <= {NOT_APPLICABLE, _UNKNOWN}:
            continue
        table.columns.append(name)
        for row, cell in zip(table.rows, cells, strict=True):
            row.append(cell)
    return table


def _mean_duration(figures: Figures) -> str:
    totals = figures.totals
    if not totals.timed_runs:
        return NOT_APPLICABLE
    return duration_text(totals.seconds / totals.timed_runs)


def _tokens(figures: Figures) -> str:
    if figures.tokens is None:
        return _UNKNOWN
    if figures.tokens_estimated > 0:
        return f"about {amount(figures.tokens)}"
    if figures.runs_without_tokens > 0:
        return f"at least {amount(figures.tokens)}"
    return amount(figures.tokens)


def _top_day(figures: Figures) -> str:
    if figures.daily_tokens is None:
        return "no cap"
    if figures.share_of_cap is None:
        return _UNKNOWN
    return f"{figures.share_of_cap:.0%} of {amount(figures.daily_tokens)} cap"


def _trend(figures: Figures) -> str:
    if not figures.tokens_previous_period or figures.tokens is None:
        return NOT_APPLICABLE
    change = round(100 * (figures.tokens / figures.tokens_previous_period - 1))
    if change > 0:
        return f"up {change:,}%"
    if change < 0:
        return f"down {-change}%"
    return "the same"


def _cost(figures: Figures) -> str:
    if figures.cost_usd is None:
        if figures.runs:
            return _UNKNOWN
        return NOT_APPLICABLE
    cost = f"${figures.totals.cost:,.2f}"
    if figures.runs_without_cost > 0:
        return f"at least {cost}"
    return cost


def _token_sources(figures: Figures) -> list[str]:
    parts = []
    if figures.tokens_measured:
        parts.append(f"{amount(figures.tokens_measured)} measured")
    if figures.tokens_reported:
        parts.append(f"{amount(figures.tokens_reported)} reported by the loops")
    if figures.tokens_estimated:
        parts.append(f"{amount(figures.tokens_estimated)} estimated")
    sentences = []
    if parts:
        sentences.append(f"Tokens: {', '.join(parts)}.")
    if figures.runs_without_tokens:
        sentences.append(f"{plural(figures.runs_without_tokens, 'run')} gave no token count.")
    return sentences


def sections(report: AuditReport) -> dict[str, list[str]]:
    """Return the sentences that follow the tables, under their headings."""
    every_section = {
        "Is it worth it?": [
            each.proposals.advice for each in report.loops if each.proposals.advice
        ],
        "Caps": cap_use.sentences(report.caps),
        "How the runs ended": _outcomes(report),
        "Why runs were refused": _refusals(report),
        "Saved by not running": _idle_slots(report) + _duplicates(report),
        "Time and tokens lost": _losses(report),
    }
    return {title: sentences for title, sentences in every_section.items() if sentences}


def _outcomes(report: AuditReport) -> list[str]:
    sentences = [f"{loop.id}: {_commonest_outcomes(loop)}" for loop in report.loops if loop.runs]
    for loop, totals in report.table_rows_by_loop.items():
        sentences.append(
            f"{loop}, in table rows and not counted above: "
            f"{plural(totals.runs, 'run')}, {amount(totals.tokens)} tokens"
        )
    return sentences


def _commonest_outcomes(figures: Figures) -> str:
    counts = Counter(figures.totals.outcomes).most_common()
    parts = [f"{count:,} {word}" for word, count in counts[:_MAX_OUTCOMES] if count]
    if len(counts) > _MAX_OUTCOMES:
        parts.append("…")
    return ", ".join(parts)


def _idle_slots(report: AuditReport) -> list[str]:
    return [
        f"{idle.loop} had no work {plural(idle.slots, 'time')}, which saved an estimated "
        f"{amount(idle.tokens_saved)} tokens ({amount(idle.tokens_each)} each time)"
        for idle in report.idle
    ]


def _refusals(report: AuditReport) -> list[str]:
    """Put the refusals into sentences.

    A skip and a deferral for one reason are the same to a reader.
    """
    counts: Counter[tuple[str, str]] = Counter()
    for refused in report.refusals:
        if refused.reason != Reason.NO_WORK:
            counts[refused.loop, refused.reason] += refused.count
    return refusal_sentences(counts)


def _losses(report: AuditReport) -> list[str]:
    sentences = [
        f"{block.blocker} blocked {block.blocked} {plural(block.count, 'time')}, "
        f"for {duration_text(block.seconds)} in all"
        for block in report.blocks
    ]
    costs = report.coordination
    if costs.deferred_seconds:
        sentences.append(
            f"loops told to try later waited {duration_text(costs.deferred_seconds)} in all"
        )
    if costs.superseded_runs:
        sentences.append(
            f"{plural(costs.superseded_runs, 'result')} came too late to count, "
            f"after {amount(costs.superseded_tokens)} tokens"
        )
    return sentences


def _duplicates(report: AuditReport) -> list[str]:
    count = report.work.duplicates_prevented
    if not count:
        return []
    return [f"{plural(count, 'duplicate side effect')} prevented, in all"]
