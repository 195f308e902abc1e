"""`when: open-prs`: each open pull request, with a fingerprint of its head, checks and reviews."""

from __future__ import annotations

from loopstate.model.candidates import Candidate
from loopstate.model.ledger import Mark
from loopstate.model.policy import Policy
from loopstate.model.terms import CiState, Watch
from loopstate.read.cache import digest
from loopstate.read.github_pulls import PullRequest


def candidates(pulls: list[PullRequest], policy: Policy, marks: dict[str, Mark]) -> list[Candidate]:
    """The oldest first, which is the order of those that have never had a turn."""
    found = []
    for pull in sorted(pulls, key=lambda pull: pull.number):
        target = f"#{pull.number}"
        key = f"{Watch.OPEN_PRS} {target}"
        mark = marks.get(key, Mark())
        reviews = digest(repr(pull.reviews))[:8]
        state = digest(repr((pull.head, pull.checks, pull.failed_checks)))[:8]
        is_own_push = pull.head in mark.own_commits and mark.fingerprint.endswith(reviews)
        if is_own_push and pull.checks == CiState.PENDING:
            continue  # it knows what it pushed, and has only the checks' verdict to wait for
        targets = [target]
        if pull.branch and pull.branch.casefold() not in policy.main_names:
            targets.append(pull.branch)
        is_echo = is_own_push and pull.checks != CiState.RED
        found.append(Candidate(key, state + reviews, target, targets, is_echo=is_echo))
    return found
