"""The open pull requests: their branches, and for a `when`, their checks and reviews."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from loopstate.github.address import Address
from loopstate.github.gh import AT_ONCE, Gh, known_shape
from loopstate.github.workflow_runs import FAILURES, Json, is_our_workflow
from loopstate.model.candidates import MAX_CANDIDATES, Candidate
from loopstate.model.claims import Link
from loopstate.model.ledger import Mark
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.terms import CiState, Watch
from loopstate.read.cache import digest

OUR_BRANCHES = "loop/"
_ROLES = ("OWNER", "MEMBER", "COLLABORATOR")
_MAX_LINKS = 500
_MAX_WATCHED = 200
_PAGE = 20  # GitHub gives up on the checks of about 50 pull requests at once
_BRANCH_FIELDS = "number,headRefName,isCrossRepository"
_STATE_QUERY = """
query($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on PullRequest {
      number headRefName isCrossRepository headRefOid
      reviews(last: 100) { nodes { id state author { login } authorAssociation viewerDidAuthor } }
      commits(last: 1) { nodes { commit { statusCheckRollup { contexts(last: 100) { nodes {
        ... on StatusContext { context state }
        ... on CheckRun {
          name status conclusion startedAt checkSuite { workflowRun { workflow { name } } }
        }
      } } } } } }
    }
  }
}
"""
_FAILED_CHECKS = (*FAILURES, "error", "cancelled", "action_required")
_UNFINISHED_CHECKS = ("", "pending", "expected")


class PullRequest(Record):
    number: int
    branch: str  # "" for a fork's, which is not one of ours
    head: str
    checks: CiState
    failed_checks: list[str]
    review: str  # the newest that counts


@known_shape()
def links(gh: Gh, address: Address) -> list[Link]:
    """List all open pull requests, since the one that matters may be the holder's."""
    pulls = listed(gh, address, _MAX_LINKS, _BRANCH_FIELDS)
    return [Link(f"#{pull['number']}", _branch(pull)) for pull in pulls if _branch(pull)]


def open_pull_requests(gh: Gh, address: Address, policy: Policy) -> list[PullRequest]:
    """List the pull requests that a loop may work on, with their checks and reviews."""
    pulls = listed(gh, address, MAX_CANDIDATES, f"{_BRANCH_FIELDS},id,isDraft,author")
    ids = [pull["id"] for pull in pulls if _is_watched(pull, policy)][:_MAX_WATCHED]
    pages = [ids[start : start + _PAGE] for start in range(0, len(ids), _PAGE)]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        replies = list(pool.map(partial(_states, gh, address), pages))
    return [_pull_request(pull, policy) for reply in replies for pull in reply]


def _is_watched(pull: Json, policy: Policy) -> bool:
    """Leave out drafts, strangers' forks, and the loops' own, which await a person."""
    if pull["isDraft"]:
        return False
    if pull["isCrossRepository"]:
        return _has_trusted_author(pull, policy)
    return not _branch(pull).startswith(OUR_BRANCHES)


def _has_trusted_author(thing: Json, policy: Policy) -> bool:
    trusted = {name.removeprefix("@").casefold() for name in policy.trusted_authors}
    return _inside(thing, "author", "login").casefold() in trusted


def is_from_the_team(remark: Json, policy: Policy) -> bool:
    """Say whether a review or a comment is by someone with a role, or a trusted author."""
    return remark["authorAssociation"] in _ROLES or _has_trusted_author(remark, policy)


def _inside(value: Any, *keys: str) -> Any:
    """Follow keys down a reply, in which any level may be null. Then the answer is ""."""
    for key in keys:
        value = value.get(key) or {}
    return value or ""


def _states(gh: Gh, address: Address, ids: list[str]) -> Any:
    request = {"query": _STATE_QUERY, "variables": {"ids": ids}}
    return gh.api(address.host, "graphql", "POST", request)["data"]["nodes"]


def listed(gh: Gh, address: Address, limit: int, fields: str, *filters: str) -> Any:
    options = ("--repo", str(address), "--limit", str(limit), "--json", fields)
    return gh.json("pr", "list", *options, *filters)[:limit]


def _branch(pull: Json) -> str:
    if pull.get("isCrossRepository"):
        return ""
    return str(pull.get("headRefName") or "")


def _pull_request(pull: Json, policy: Policy) -> PullRequest:
    """Read one pull request.

    Checks come to one verdict, or each of twenty that passes would be a change.
    """
    failed = []
    checks = CiState.UNKNOWN
    for check in _newest_checks(pull, policy):
        verdict = (check.get("conclusion") or check.get("state") or "").lower()
        if verdict in _FAILED_CHECKS:
            failed.append(_name(check))
        elif verdict in _UNFINISHED_CHECKS:
            checks = CiState.PENDING
        elif checks == CiState.UNKNOWN:
            checks = CiState.GREEN
    newest_review = ""
    for review in pull["reviews"]["nodes"]:
        if is_from_the_team(review, policy) and not review["viewerDidAuthor"]:
            newest_review = f"{review['id']} {review['state']}"
    return PullRequest(
        number=int(pull["number"]),
        branch=_branch(pull),
        head=str(pull["headRefOid"]),
        checks=CiState.RED if failed else checks,
        failed_checks=sorted(failed),
        review=newest_review,
    )


def _newest_checks(pull: Json, policy: Policy) -> list[Json]:
    """List the newest run of each check, but for the loops' own jobs.

    A commit keeps the checks of a run that a later one cancelled or replaced.
    """
    checks: list[Json] = []
    for head in pull["commits"]["nodes"]:
        checks += _inside(head, "commit", "statusCheckRollup", "contexts", "nodes") or []
    newest = {}
    for check in sorted(checks, key=_order_of_start):
        workflow = _inside(check, "checkSuite", "workflowRun", "workflow", "name")
        if not is_our_workflow(workflow, policy):
            newest[workflow, _name(check)] = check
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
        reviews = digest(pull.review)[:8]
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
