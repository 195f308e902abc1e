"""The report's table cells and sentences, which the text, Markdown and HTML forms share."""

from __future__ import annotations

from collections import Counter

from loopstate.audit import shared_work
from loopstate.audit.report import AuditReport, Figures
from loopstate.model import clock
from loopstate.model.terms import Reason
from loopstate.model.wording import NOT_APPLICABLE, UNKNOWN, amount, plural

COLUMNS = ("Loop", "Runs", "Refused", "Mean", "Tokens", "Top day", "Trend", "Cost")
LEGEND = ("~ includes estimates", "+ some runs gave no figure", "? unknown")
_MAX_OUTCOMES = 8


def period(report: AuditReport) -> str:
    end = f"{clock.local(report.until, report.tz):%F %H:%M %Z}"
    if report.since is None:
        return f"the start to {end}"
    return f"{clock.local(report.since, report.tz):%F %H:%M} to {end}"


def table(report: AuditReport) -> list[list[str]]:
    """A row for each loop, and then one for all."""
    return [cells(figures) for figures in (*report.loops, report)]


def cells(figures: Figures) -> list[str]:
    """As under COLUMNS."""
    return [
        figures.id,
        f"{figures.runs:,}",
        f"{figures.skips + figures.defers - figures.idle_slots:,}",
        _mean_duration(figures),
        _tokens(figures),
        _top_day(figures),
        _trend(figures),
        _cost(figures),
    ]


def _mean_duration(figures: Figures) -> str:
    totals = figures.totals
    if not totals.timed_runs:
        return NOT_APPLICABLE
    return clock.span(totals.seconds / totals.timed_runs)


def _tokens(figures: Figures) -> str:
    text = amount(figures.tokens)
    if figures.tokens_estimated > 0:
        text = "~" + text
    if 0 < figures.runs_without_tokens < figures.runs:
        text += "+"
    return text


def _top_day(figures: Figures) -> str:
    if figures.daily_tokens is None:
        return "no cap"
    if figures.share_of_cap is None:
        return f"{UNKNOWN} of {amount(figures.daily_tokens)}"
    return f"{figures.share_of_cap:.0%} of {amount(figures.daily_tokens)}"


def _trend(figures: Figures) -> str:
    if not figures.tokens_previous_period or figures.tokens is None:
        return NOT_APPLICABLE
    return f"{figures.tokens / figures.tokens_previous_period - 1:+.0%}"


def _cost(figures: Figures) -> str:
    if figures.cost_usd is None:
        if figures.runs:
            return UNKNOWN
        return NOT_APPLICABLE
    text = f"${figures.totals.cost:,.2f}"
    if figures.runs_without_cost > 0:
        text += "+"
    return text


def sections(report: AuditReport) -> dict[str, list[str]]:
    """The sentences that follow the table, under their headings."""
    every_section = {
        "Outcomes": _outcomes(report),
        "Slots with no work": _idle_slots(report),
        "Refusals": _refusals(report),
        "Cost of coordination": _coordination(report) + shared_work.savings(report.work),
    }
    return {title: sentences for title, sentences in every_section.items() if sentences}


def _outcomes(report: AuditReport) -> list[str]:
    sentences = [f"{loop.id}: {_commonest_outcomes(loop)}" for loop in report.loops if loop.runs]
    sources = _token_sources(report)
    if sources:
        sentences.append(f"Tokens: {', '.join(sources)}")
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


def _token_sources(figures: Figures) -> list[str]:
    parts = []
    if figures.tokens_measured:
        parts.append(f"{amount(figures.tokens_measured)} measured")
    if figures.tokens_reported:
        parts.append(f"{amount(figures.tokens_reported)} reported by the loops")
    if figures.tokens_estimated:
        parts.append(f"{amount(figures.tokens_estimated)} estimated")
    if figures.runs_without_tokens:
        parts.append(f"{plural(figures.runs_without_tokens, 'run')} with no figure")
    return parts


def _idle_slots(report: AuditReport) -> list[str]:
    return [
        f"{idle.loop}: {plural(idle.slots, 'idle slot')}, which would have cost an estimated "
        f"{amount(idle.tokens_saved)} tokens, at {amount(idle.tokens_each)} each"
        for idle in report.idle
    ]


def _refusals(report: AuditReport) -> list[str]:
    sentences = []
    for refused in report.refusals:
        if refused.reason == Reason.NO_WORK:
            continue
        sentence = f"{refused.loop}: {refused.count:,} {refused.outcome}"
        if refused.reason:
            sentence += f", {refused.reason}"
        sentences.append(sentence)
    for block in report.blocks:
        sentences.append(
            f"{block.blocker} blocked {block.blocked} {plural(block.count, 'time')}, "
            f"for {clock.span(block.seconds)}"
        )
    return sentences


def _coordination(report: AuditReport) -> list[str]:
    costs = report.coordination
    if not any(vars(costs).values()):
        return []
    return [
        f"{plural(costs.superseded_runs, 'superseded run')} "
        f"({amount(costs.superseded_tokens)} tokens), "
        f"{plural(costs.reassigned_leases, 'lease')} taken back, "
        f"{clock.span(costs.deferred_seconds)} spent deferred"
    ]
