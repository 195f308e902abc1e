"""Proposals in the terminal: the list, and one with its diff."""

from __future__ import annotations

from loopstate.cli import columns
from loopstate.cli.colours import BOLD, DIM, GREEN, styled
from loopstate.work import proposal_words
from loopstate.work.reviewing import OpenProposals, ShownProposal

_DIFF_STYLES = {"heading": BOLD, "place": "36", "added": GREEN, "removed": "31"}


def table(result: OpenProposals) -> list[str]:
    if not result.proposals:
        return ["No proposal awaits review."]
    indent = " " * (max(len(str(proposal.id)) for proposal in result.proposals) + 2)
    lines = []
    for proposal in result.proposals:
        number = str(proposal.id).ljust(len(indent))
        lines += columns.wrapped(proposal.title, number, indent, BOLD)
        lines += columns.wrapped(proposal_words.facts(proposal, result.now), indent, indent)
    first = result.proposals[0].id
    step = f"`loopstate review {first}` shows one. Add `--accept`, or `--reject REASON`."
    return [*lines, "", *columns.wrapped(step, style=DIM)]


def page(proposal: ShownProposal, now: float) -> list[str]:
    lines = columns.wrapped(f"Proposal {proposal.id}: {proposal.title}", style=BOLD)
    lines += columns.wrapped(proposal_words.facts(proposal, now))
    lines += columns.wrapped(proposal_words.standing(proposal), style=DIM)
    if proposal.summary:
        lines += ["", *columns.wrapped(proposal.summary, "    ", "    ")]
    lines.append("")
    for kind, line in proposal_words.diff_lines(proposal):
        lines.append(styled(line, _DIFF_STYLES.get(kind, "")))
    return lines
