"""What GitHub says, through `gh`: main's CI, and the open pull requests."""

from __future__ import annotations

import json
import os
import subprocess
import time
from typing import Any
from urllib.parse import quote

from loopstate.model.candidates import MAX_CANDIDATES
from loopstate.model.claims import Link
from loopstate.model.notes import Project
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.model.terms import CiState
from loopstate.model.wording import redact
from loopstate.read.cache import Cache

TIME_LIMIT = 8  # seconds, for all the calls of one decision together
TIME_LIMIT_OF_WHEN = 30  # a `when` asks for more, and without an answer it costs a run
CACHE_LIFE = 60
_FAILURES = ("failure", "timed_out", "startup_failure")
_FAILED_CHECKS = (*_FAILURES, "error", "cancelled", "action_required")
_UNFINISHED_CHECKS = ("", "pending", "expected")


class PullRequest(Record):
    number: int
    branch: str  # "" for a fork's, which is not one of ours
    head: str
    checks: CiState
    failed_checks: list[str]
    reviews: list[str]


def add_live_facts(host: Host, project: Project, wants_links: bool) -> list[str]:
    """Add what GitHub says to the project. Returns warnings; with no answer, the files decide."""
    warnings = []
    try:
        state = main_ci(host, project.policy)
        if outranks_the_files(state, project.main_ci.state):
            project.live_main_ci = state
    except NoAnswer as error:
        warnings.append(f"gh gave no word on main's CI ({error}); going by the files")
    try:
        if wants_links:
            project.live_links = _links(host)
    except NoAnswer as error:
        warnings.append(f"gh gave no word on pull requests ({error}); going by the files")
    return warnings


def outranks_the_files(live: CiState, written: CiState) -> bool:
    if live == CiState.PENDING:
        # A run in progress does not disprove what a file says about the last one.
        return written != CiState.RED
    return live != CiState.UNKNOWN


class NoAnswer(Exception):
    pass


class _Reply(Record):
    asked_at: float
    asked_at_pretended: float  # as `--now` had it
    text: str
    used_by: list[str] = []  # the loops whose `when` has had it


class Host:
    """Replies are kept for a minute, so that loops which are due together share one."""

    def __init__(self, site: Site, cache: Cache, now: float) -> None:
        self._folder = site.root
        self._cache = cache
        self._now = now
        self._loop = ""
        self._time_limit: float = TIME_LIMIT
        self._deadline = time.monotonic() + TIME_LIMIT
        self._answers: dict[tuple[str, ...], str | NoAnswer] = {}  # even if there is no cache

    def for_loop(self, loop: str) -> Host:
        """Ask for this loop's `when` from now on. It never gets the same kept reply twice."""
        self._loop = loop
        self._time_limit = TIME_LIMIT_OF_WHEN
        self._deadline = time.monotonic() + TIME_LIMIT_OF_WHEN
        return self

    def ask(self, *args: str, shape: type[Any]) -> Any:
        """The reply as JSON: one object if the shape is `dict`, and several if it is `list`."""
        if args not in self._answers:
            try:
                self._answers[args] = self._kept_or_new(args, shape)
            except NoAnswer as error:
                self._answers[args] = error
        answer = self._answers[args]
        if isinstance(answer, NoAnswer):
            raise answer
        return json.loads(answer)

    def _kept_or_new(self, args: tuple[str, ...], shape: type[Any]) -> str:
        name = " ".join(("gh", *args[:2], args[-1]))
        reply: _Reply | None = self._cache.load(name, repr(args))
        if not reply or not self._is_fresh(reply):
            reply = _Reply(time.time(), self._now, self._run_gh(args))
            _parsed(reply.text, shape)
        elif not self._loop:
            return reply.text
        if self._loop:
            reply.used_by.append(self._loop)
        self._cache.save(name, repr(args), reply)
        return reply.text

    def _is_fresh(self, reply: _Reply) -> bool:
        ages = (time.time() - reply.asked_at, self._now - reply.asked_at_pretended)
        return all(0 <= age < CACHE_LIFE for age in ages) and self._loop not in reply.used_by

    def _run_gh(self, args: tuple[str, ...]) -> str:
        try:
            result = subprocess.run(
                ["gh", *args],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=max(0.01, self._deadline - time.monotonic()),
                env=os.environ
                | {"GH_PROMPT_DISABLED": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"},
            )
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"no answer within {self._time_limit} s") from None
        except FileNotFoundError:
            raise NoAnswer("it is not installed") from None
        except (OSError, ValueError) as error:
            raise NoAnswer(str(error)) from None
        if result.returncode:
            complaint = redact(" ".join(result.stderr.split()))[:200]
            raise NoAnswer(complaint or f"it exited with {result.returncode}")
        return result.stdout


def _parsed(text: str, shape: type[Any]) -> Any:
    try:
        reply = json.loads(text)
    except ValueError as error:
        raise NoAnswer(str(error)) from None
    fits = isinstance(reply, shape)
    if fits and shape is list:
        fits = all(isinstance(item, dict) for item in reply)
    if not fits:
        raise NoAnswer("its reply has an unknown shape")
    return reply


def main_ci(host: Host, policy: Policy) -> CiState:
    runs = _newest_runs_on_main(host, policy)
    if any(run.get("conclusion") in _FAILURES for run in runs):
        return CiState.RED
    if any(run.get("status") != "completed" for run in runs):
        return CiState.PENDING
    if any(run.get("conclusion") == "success" for run in runs):
        return CiState.GREEN
    return CiState.UNKNOWN


def _newest_runs_on_main(host: Host, policy: Policy) -> list[dict[str, Any]]:
    """Each workflow's newest run on main's commit. The newest run alone could hide a red one."""
    branch = quote(policy.main_branch or "HEAD")
    tip = host.ask("api", f"repos/{{owner}}/{{repo}}/commits/{branch}", shape=dict)
    commit = str(tip.get("sha"))
    fields = "headSha,workflowName,status,conclusion,createdAt"
    runs = host.ask(
        "run", "list", "--commit", commit, "--limit", "200", "--json", fields, shape=list
    )
    # A loop's own workflow says nothing about main's health.
    ignored = {*policy.loops, *map(policy.resolve, policy.github_ignore)}
    newest: dict[str, dict[str, Any]] = {}
    for run in sorted(runs, key=lambda run: str(run.get("createdAt")), reverse=True):
        workflow = policy.resolve(str(run.get("workflowName")))
        if workflow in ignored or workflow.startswith("loopstate"):
            continue
        if run.get("headSha") == commit:
            newest.setdefault(workflow, run)
    return list(newest.values())


def _links(host: Host) -> list[Link]:
    """All open pull requests, since the one that matters may be the holder's."""
    pulls = host.ask(
        "pr", "list", "--limit", "500", "--json", "number,headRefName,isCrossRepository", shape=list
    )
    links = []
    for pull in pulls:
        branch = pull.get("headRefName")
        if branch and not pull.get("isCrossRepository"):  # a fork's branch is not one of ours
            links.append(Link(f"#{pull.get('number')}", str(branch)))
    return links


def open_pull_requests(host: Host) -> list[PullRequest]:
    fields = (
        "number,headRefName,headRefOid,isCrossRepository,statusCheckRollup,reviewDecision,reviews"
    )
    limit = str(MAX_CANDIDATES)
    pulls = host.ask("pr", "list", "--limit", limit, "--json", fields, shape=list)
    try:
        return [_pull_request(pull) for pull in pulls[:MAX_CANDIDATES]]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise NoAnswer("its reply has an unknown shape") from None


def _pull_request(pull: dict[str, Any]) -> PullRequest:
    """Checks come to one verdict, or each of twenty that passes would be a change."""
    failed = []
    checks = CiState.UNKNOWN
    for check in pull.get("statusCheckRollup") or []:
        verdict = (check.get("conclusion") or check.get("state") or "").lower()
        if verdict in _FAILED_CHECKS:
            failed.append(str(check.get("name") or check.get("context")))
        elif verdict in _UNFINISHED_CHECKS:
            checks = CiState.PENDING
        elif checks == CiState.UNKNOWN:
            checks = CiState.GREEN
    reviews = [str(pull.get("reviewDecision") or "")]
    for review in pull.get("reviews") or []:
        reviews.append(f"{review.get('id')} {review.get('state')} {review.get('submittedAt')}")
    return PullRequest(
        number=int(pull["number"]),
        branch="" if pull.get("isCrossRepository") else str(pull.get("headRefName") or ""),
        head=str(pull["headRefOid"]),
        checks=CiState.RED if failed else checks,
        failed_checks=sorted(failed),
        reviews=sorted(reviews),
    )
