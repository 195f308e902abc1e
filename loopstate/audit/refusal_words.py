"""Counts of like refusals, in words that need no look at the decision table."""

from __future__ import annotations

from collections import Counter

from loopstate.model.terms import Reason
from loopstate.model.wording import plural

_MEANINGS: dict[str, str] = {
    Reason.PAUSED: "paused",
    Reason.NOT_DUE: "asked before its next slot",
    Reason.OUTSIDE_WINDOW: "outside its active hours",
    Reason.ALREADY_RUNNING: "its last run still under way",
    Reason.BUDGET: "out of budget",
    Reason.RATE_LIMIT: "waiting for the provider",
    Reason.BREAKER: "stopped by its breaker, after failures",
    Reason.REPORT_ONLY: "asked to act, but may only report",
    Reason.DENYLIST: "asked for a path on the denylist",
    Reason.COLLISION: "its target or paths held by another",
    Reason.PRIORITY: "behind another in line",
    Reason.MAIN_RED: "waiting for a green main",
    Reason.COOLDOWN: "its target just changed by another",
    Reason.DEPENDENCY: "waiting for the loop that it comes after",
}


def sentences(counts: Counter[tuple[str, str]]) -> list[str]:
    """The counts are by loop and reason. The commonest comes first."""
    found = []
    for (loop, reason), count in counts.most_common():
        # An agent's own entry may give a reason in its own words, or none.
        meaning = _MEANINGS.get(reason, reason or "no reason given")
        found.append(f"{loop}, {plural(count, 'time')}: {meaning}")
    return found
