"""The pull requests that loopstate opens: find one, open one, learn how it ended, close one."""

from __future__ import annotations

import math

from loopstate.github.gh import NoAnswer, known_shape
from loopstate.github.hub import Hub
from loopstate.github.pull_requests import is_from_the_team, listed
from loopstate.model.clock import MINUTE, iso
from loopstate.model.policy import Policy
from loopstate.model.proposals import NO_COMMENT, ProposalState
from loopstate.model.record import Record

_PAGE = 100
_CLOCK_SKEW = 5 * MINUTE
_FORBIDDEN, _INVALID = 403, 422
_TO_ALLOW_THEM = (
    'Turn on "Allow GitHub Actions to create and approve pull requests", under the '
    "repository's Settings, Actions, General. Or use a token that may write pull requests."
)


class OwnPull(Record):
    url: str
    branch: str


class PullFate(Record):
    state: ProposalState
    reason: str = ""  # for a rejection
    merged_as: str = ""


@known_shape()
def find(hub: Hub, branch: str, commits: list[str], since: float) -> OwnPull | None:
    """Find a pull request that was made since a time, of a branch or of one of these commits."""
    fields = "url,headRefName,headRefOid,isCrossRepository,createdAt"
    for pull in listed(hub.gh, hub.address, _PAGE, fields, "--state", "all"):
        is_its = pull["headRefName"] == branch or pull["headRefOid"] in commits
        is_new = pull["createdAt"] >= iso(since - _CLOCK_SKEW)
        if is_its and is_new and not pull["isCrossRepository"]:
            return OwnPull(pull["url"], pull["headRefName"])
    return None


@known_shape()
def ensure(hub: Hub, branch: str, into: str, title: str, body: str, draft: bool = True) -> str:
    """Give the address of a branch's open pull request, and open one if there is none."""
    try:
        fields = {"head": branch, "base": into, "title": title, "body": body, "draft": draft}
        return str(hub.send("POST", "pulls", **fields)["html_url"])
    except NoAnswer as error:
        if error.status not in (_FORBIDDEN, _INVALID):
            raise
        for pull in listed(hub.gh, hub.address, _PAGE, "url,isCrossRepository", "--head", branch):
            if not pull["isCrossRepository"]:
                return str(pull["url"])
        if draft and error.status == _INVALID:  # some plans have no drafts
            return ensure(hub, branch, into, title, body, draft=False)
        raise


def why_not_opened(branch: str, error: NoAnswer) -> tuple[str, str]:
    """Say why a branch has no pull request, and what a person can do about it."""
    if error.status == _FORBIDDEN:
        return f"{branch} is pushed, but GitHub refused its pull request.", _TO_ALLOW_THEM
    text = f"{branch} is pushed, but gh opened no pull request: {error}."
    return text, "Mend that, or open it yourself."


@known_shape()
def fate(hub: Hub, url: str, policy: Policy) -> PullFate:
    pull = hub.get(f"pulls/{_number(url)}")
    if pull["state"] == "open":
        return PullFate(ProposalState.OPEN)
    if pull["merged"]:
        return PullFate(ProposalState.ACCEPTED, merged_as=pull["merge_commit_sha"] or "")
    return PullFate(ProposalState.REJECTED, _closing_comment(hub, url, policy))


def _closing_comment(hub: Hub, url: str, policy: Policy) -> str:
    """Find the newest comment by whoever closed it, or by the team. A stranger's is no reason."""
    issue = hub.get(_as_issue(url))
    last_page = max(1, math.ceil(issue["comments"] / _PAGE))
    closer = (issue["closed_by"] or {}).get("login")
    comments = hub.get(f"{_as_issue(url)}/comments?per_page={_PAGE}&page={last_page}")
    for comment in reversed(comments):
        remark = {"author": comment["user"], "authorAssociation": comment["author_association"]}
        is_the_closers = closer and closer == (comment["user"] or {}).get("login")
        if is_the_closers or is_from_the_team(remark, policy):
            return str(comment["body"])
    return NO_COMMENT


def close(hub: Hub, url: str, comment: str) -> None:
    hub.send("POST", f"{_as_issue(url)}/comments", body=comment)
    hub.send("PATCH", f"pulls/{_number(url)}", state="closed")


def _as_issue(url: str) -> str:
    return f"issues/{_number(url)}"


def _number(url: str) -> int:
    return int(url.rpartition("/")[2])
