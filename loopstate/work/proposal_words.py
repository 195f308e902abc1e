"""A proposal in words, for the terminal and the audit's page alike."""

from __future__ import annotations

from loopstate.model.clock import MINUTE, duration_text
from loopstate.model.proposals import ProposalState
from loopstate.model.wording import amount, dollars, plural
from loopstate.work.reviewing import ListedProposal, ShownProposal

_BY_FIRST_SIGN = {"@": "place", "+": "added", "-": "removed"}


def facts(proposal: ListedProposal, now: float) -> str:
    """Give its loop, size, test result, cost and age in one line."""
    parts = [proposal.loop, proposal.target or ""]
    parts.append(f"{plural(proposal.files, 'file')}, +{proposal.added} -{proposal.removed}")
    parts.append("tests pass" if proposal.verified else "not tested")
    if proposal.edited:
        parts.append("edited since")
    if proposal.tokens is not None:
        parts.append(f"{amount(proposal.tokens)} tokens")
    if proposal.cost_usd is not None:
        parts.append(dollars(proposal.cost_usd))
    age = now - proposal.made_at
    parts.append(f"{duration_text(age)} old" if age >= MINUTE else "new")
    return " · ".join(part for part in parts if part)


def standing(proposal: ListedProposal) -> str:
    """Say where it is and what to do next, or else how it ended."""
    if proposal.state != ProposalState.OPEN:
        why = f": {proposal.reason}" if proposal.reason else ""
        return f"It was {proposal.state}{why}. Its commit is {proposal.commit[:12]}."
    return (
        f"It is at {proposal.url or proposal.branch}. "
        f"Next: `loopstate review {proposal.id} --accept`, or `--reject REASON`."
    )


def diff_lines(proposal: ShownProposal) -> list[tuple[str, str]]:
    """Split its diff into lines, each with its kind: heading, place, added, removed or ""."""
    if proposal.diff is None:
        return [("", "This clone does not have its commits.")]
    lines = []
    is_heading = False
    for line in proposal.diff.removesuffix("\n").split("\n"):
        is_heading = line.startswith("diff --git ") or (is_heading and not line.startswith("@@"))
        lines.append(("heading" if is_heading else _BY_FIRST_SIGN.get(line[:1], ""), line))
    return lines
