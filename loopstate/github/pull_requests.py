"""The open pull requests: their branches, and for a `when`, their checks and reviews."""

from __future__ import annotations

from typing import Any

from loopstate.github.address import Address
from loopstate.github.gh import Gh
from loopstate.github.workflow_runs import FAILURES, Json
from loopstate.model.candidates import MAX_CANDIDATES, Candidate
from loopstate.model.claims import Link
from loopstate.model.ledger import Mark
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.terms import CiState, Watch
from loopstate.read.cache import digest

_MAX_LINKS = 500
_BRANCH_FIELDS = "number,headRefName,isCrossRepository"
_STATE_FIELDS = "headRefOid,statusCheckRollup,reviewDecision,reviews"
_FAILED_CHECKS = (*FAILURES, "error", "cancelled", "action_required")
_UNFINISHED_CHECKS = ("", "pending", "expected")


class PullRequest(Record):
    number: int
    branch: str  # "" for a fork's, which is not one of ours
    head: str
    checks: CiState
    failed_checks: list[str]
    reviews: list[str]


def links(gh: Gh, address: Address) -> list[Link]:
    """List all open pull requests, since the one that matters may be the holder's."""
    pulls = _listed(gh, address, _MAX_LINKS, _BRANCH_FIELDS)
    return [Link(f"#{pull['number']}", _branch(pull)) for pull in pulls if _branch(pull)]


def open_pull_requests(gh: Gh, address: Address) -> list[PullRequest]:
    pulls = _listed(gh, address, MAX_CANDIDATES, f"{_BRANCH_FIELDS},{_STATE_FIELDS}")
    return [_pull_request(pull) for pull in pulls]


def _listed(gh: Gh, address: Address, limit: int, fields: str) -> Any:
    options = ("--repo", str(address), "--limit", str(limit), "--json", fields)
    return gh.json("pr", "list", *options)[:limit]


def _branch(pull: Json) -> str:
    if pull.get("isCrossRepository"):
        return ""
    return str(pull.get("headRefName") or "")


def _pull_request(pull: Json) -> PullRequest:
    """Read one pull request.

    Checks come to one verdict, or each of twenty that passes would be a change.
    """
    failed = []
    checks = CiState.UNKNOWN
    for check in _newest_of_each(pull.get("statusCheckRollup") or []):
        verdict = (check.get("conclusion") or check.get("state") or "").lower()
        if verdict in _FAILED_CHECKS:
            failed.append(_name(check))
        elif verdict in _UNFINISHED_CHECKS:
            checks = CiState.PENDING
        elif checks == CiState.UNKNOWN:
            checks = CiState.GREEN
    reviews = [str(pull.get("reviewDecision") or "")]
    for review in pull.get("reviews") or []:
        reviews.append(f"{review.get('id')} {review.get('state')} {review.get('submittedAt')}")
    return PullRequest(
        number=int(pull["number"]),
        branch=_branch(pull),
        head=str(pull["headRefOid"]),
        checks=CiState.RED if failed else checks,
        failed_checks=sorted(failed),
        reviews=sorted(reviews),
    )


def _newest_of_each(checks: list[Json]) -> list[Json]:
    """Keep the newest run of each check.

    A commit keeps the checks of a run that a later one cancelled or replaced.
    """
    newest = {}
    for check in sorted(checks, key=_order_of_start):
        newest[check.get("workflowName"), _name(check)] = check
    return list(newest.values())


def _order_of_start(check: Json) -> tuple[bool, str]:
    """Give a check's place in time. One that waits to start has no time yet, and is the newest."""
    is_unfinished = check.get("status", "COMPLETED") != "COMPLETED"
    return is_unfinished, check.get("startedAt") or ""


def _name(check: Json) -> str:
    return str(check.get("name") or check.get("context"))


def candidates(pulls: list[PullRequest], policy: Policy, marks: dict[str, Mark]) -> list[Candidate]:
    """List the pull requests as candidates.

    The oldest is first, which is the order of those that have never had a turn.
    """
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
