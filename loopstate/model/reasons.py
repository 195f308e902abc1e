"""What each reason means: its words in the reports, and how the rest of loopstate treats it.

To add a reason, give it a name in `Reason` and a row here. A test keeps the two in step.
"""

from __future__ import annotations

from collections import Counter

from loopstate.model.record import Record
from loopstate.model.terms import Reason
from loopstate.model.wording import plural


class Traits(Record):
    # As a refusal by the gate:
    refused: str = ""  # its words in the audit and the plan
    until: str = ""  # in `status`, if no time ends the wait
    is_schedule: bool = False  # nothing is wrong: it is only not the loop's time
    is_nothing_to_do: bool = False  # so a command that would schedule the loop may still do that
    is_told: bool = False  # it needs no person, or opens an item of its own, so it is no stall
    keeps_place: bool = False  # the loop keeps the place in line that it has
    is_about_a_claim: bool = False  # another holds or awaits it, so it is worth standing in line
    is_ended_by_others: bool = False  # its `retry_at` is only a good time to ask again
    is_ended_by_the_clock: bool = False  # the scheduler wakes at its `retry_at`
    is_asked_again: bool = False  # it can end at any moment, so the scheduler asks at each pass
    # As a refusal by the guard:
    is_about_the_path: bool = False  # it holds whoever changes the path, and whenever
    spares_a_person: bool = False  # who lands a loop's branch
    # As the end of a run:
    ended: str = ""  # its words in `status`, for a run that gave no error of its own
    is_cancelled: bool = False  # the run was stopped, and did not fail
    is_taken_away: bool = False  # its right to run was, so `run` exits as for a refusal
    is_own_failure: bool = False  # so a refusal by the guard is the graver news
    has_exit_code: bool = False  # that of a command, whose last line tells failures apart


TRAITS: dict[str, Traits] = {
    Reason.OK: Traits(),
    Reason.PAUSED: Traits(
        refused="paused", until="not while it is paused", is_ended_by_the_clock=True,
        spares_a_person=True, ended="a pause stopped it", is_cancelled=True, is_taken_away=True,
    ),
    Reason.NOT_DUE: Traits(
        refused="asked before its next slot",
        is_schedule=True, is_nothing_to_do=True, keeps_place=True,
    ),
    Reason.OUTSIDE_WINDOW: Traits(
        refused="outside its active hours", is_schedule=True, is_nothing_to_do=True
    ),
    Reason.ALREADY_RUNNING: Traits(refused="its last run still under way", keeps_place=True),
    Reason.BUDGET: Traits(refused="out of budget", is_own_failure=True),
    Reason.RATE_LIMIT: Traits(
        refused="waiting for the provider",
        is_told=True, is_ended_by_the_clock=True, is_asked_again=True,
    ),
    Reason.HEADROOM: Traits(
        refused="leaving the rest of the quota to you", until="once the quota resets",
        is_told=True, is_ended_by_the_clock=True, is_asked_again=True,
    ),
    Reason.AWAITING_REVIEW: Traits(
        refused="its earlier work awaiting review", until="once its proposals are reviewed",
        is_told=True, is_ended_by_others=True,
    ),
    Reason.CHECKOUT: Traits(
        refused="a person at work in the checkout", until="once the checkout is free",
        is_ended_by_others=True, is_asked_again=True,
    ),
    Reason.BREAKER: Traits(
        refused="stopped by its breaker, after failures", until="not until its breaker is closed",
        is_told=True, is_ended_by_the_clock=True,
    ),
    Reason.REPORT_ONLY: Traits(refused="asked to act, but may only report", spares_a_person=True),
    Reason.DENYLIST: Traits(refused="asked for a path on the denylist", is_about_the_path=True),
    Reason.OUTSIDE_PATHS: Traits(
        refused="asked for a path outside `may_edit`", is_about_the_path=True
    ),
    Reason.COLLISION: Traits(
        refused="its target or paths held by another", until="once the other claim is gone",
        is_about_a_claim=True, is_ended_by_others=True, is_asked_again=True,
    ),
    Reason.PRIORITY: Traits(
        refused="behind another in line", until="once those ahead of it are served",
        is_about_a_claim=True, is_ended_by_others=True, is_asked_again=True,
    ),
    Reason.MAIN_RED: Traits(
        refused="waiting for a green main", until="once main is green", is_ended_by_others=True
    ),
    Reason.COOLDOWN: Traits(
        refused="its target just changed by another",
        is_ended_by_the_clock=True, is_asked_again=True,
    ),
    Reason.DEPENDENCY: Traits(
        refused="waiting for the loop that it comes after",
        until="after the loop before it succeeds", is_ended_by_others=True, is_asked_again=True,
    ),
    Reason.NO_ANSWER: Traits(
        refused="no word from GitHub on its pull requests", until="once GitHub answers",
        is_told=True, is_ended_by_others=True,
    ),
    Reason.NO_WORK: Traits(refused="no work", is_nothing_to_do=True, is_told=True),
    Reason.DEADLOCK: Traits(),
    Reason.POLICY: Traits(is_about_the_path=True),
    Reason.LEASE: Traits(),
    Reason.MAX_FILES: Traits(),
    Reason.ALLOWLIST: Traits(),
    Reason.LEVEL: Traits(spares_a_person=True),
    Reason.EXPIRED: Traits(ended="its lease ran out with no result"),
    Reason.CANCELLED: Traits(
        ended="`loopstate cancel` stopped it", is_cancelled=True, is_taken_away=True
    ),
    Reason.LEASE_LOST: Traits(ended="it had lost its lease", is_cancelled=True, is_taken_away=True),
    Reason.NOT_STARTED: Traits(),
    Reason.EXIT_CODE: Traits(is_own_failure=True, has_exit_code=True),
    Reason.AGENT_ERROR: Traits(is_own_failure=True),
    Reason.TIMEOUT: Traits(is_own_failure=True),
    Reason.HUNG: Traits(is_own_failure=True),
    Reason.SIGNAL: Traits(ended="a signal stopped it", is_cancelled=True),
    Reason.SETUP: Traits(has_exit_code=True),
    Reason.GUARD: Traits(),
    Reason.NO_CHANGE: Traits(),
    Reason.NOT_ALLOWED: Traits(),
    Reason.VERIFY: Traits(has_exit_code=True),
    Reason.DUPLICATE: Traits(),
    Reason.KILLED: Traits(ended="`loopstate run` was killed"),
}  # fmt: skip


def traits(reason: str | None) -> Traits:
    """Look a reason up. An agent's own entry may give one in its own words, which has none."""
    return TRAITS.get(reason or "") or Traits()


def refusal_sentences(counts: Counter[tuple[str, str]]) -> list[str]:
    """Put counts of refusals, by loop and reason, into words. The commonest comes first."""
    found = []
    for (loop, reason), count in counts.most_common():
        meaning = traits(reason).refused or reason or "no reason given"
        found.append(f"{loop}, {plural(count, 'time')}: {meaning}")
    return found
