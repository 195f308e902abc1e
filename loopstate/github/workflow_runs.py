"""Main's CI: the newest verdict of each workflow on that branch. A verdict is a pass or a failure.

Main's tip often has no run, and the loops' own runs can fill any page. So two requests list the
workflows and the branch's newest runs, and only a workflow with no verdict there costs more.
"""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any
from urllib.parse import urlencode

from loopstate.github.address import Address
from loopstate.github.gh import AT_ONCE, Gh
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.terms import CiState
from loopstate.read.cache import Cache

FAILURES = ("failure", "timed_out", "startup_failure")
_VERDICTS = ("success", *FAILURES)
# Others are listed under main without testing it: Dependabot's jobs, bots that answer issues and
# comments, and pull requests from any branch that is called main, such as a fork's.
CI_EVENTS = ("push", "schedule", "workflow_dispatch", "workflow_run", "repository_dispatch")
_FULL_PAGE = 100  # GitHub's most
_FIRST_PAGE = 50  # a run is about 15 kB of JSON
_WORST_FIRST = (CiState.RED, CiState.PENDING, CiState.GREEN)

Json = dict[str, Any]


class _Silent(Record):
    """The workflows that had nothing to say of main, such as those for pull requests alone."""

    workflows: list[int] = []
    newest_run: int = 0  # on the branch, when that was so


class Verdicts(Record):
    state: CiState = CiState.UNKNOWN
    failed_on: list[str] = []  # the commit of each failure that was found


class WorkflowRuns:
    def __init__(self, gh: Gh, address: Address, branch: str | None, cache: Cache) -> None:
        """Ask about a branch or, with none, the repository's default one."""
        self._gh = gh
        self._address = address
        self._cache = cache
        self._branch = branch or self._get("")["default_branch"]
        self._failed_on: list[str] = []

    def verdicts(self, policy: Policy) -> Verdicts:
        return Verdicts(self._state(policy), self._failed_on)

    def _state(self, policy: Policy) -> CiState:
        workflows = [each["id"] for each in self._workflows() if _is_ci(each, policy)]
        if not workflows:
            return CiState.UNKNOWN
        newest = self._runs("/actions/runs", _FIRST_PAGE)
        states = {}
        for workflow in workflows:
            own_runs = [run for run in newest if run["workflow_id"] == workflow]
            states[workflow] = self._state_of(own_runs)
        if len(newest) >= _FIRST_PAGE and CiState.RED not in states.values():
            open_ones = [each for each in workflows if not _is_verdict(states[each])]
            states |= self._look_further(open_ones, newest)
        for state in _WORST_FIRST:
            if state in states.values():
                return state
        return CiState.UNKNOWN

    def _look_further(self, workflows: list[int], newest: list[Json]) -> dict[int, CiState]:
        key = f"{self._address} {self._branch}"
        before: _Silent = self._cache.load("silent workflows", key) or _Silent()
        still_silent = []
        if any(run["id"] == before.newest_run for run in newest):  # so no run has slipped by
            heard = {run["workflow_id"] for run in newest if _may_give_verdict(run)}
            still_silent = [each for each in before.workflows if each not in heard]
        asked = [each for each in workflows if each not in still_silent]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            runs = dict(zip(asked, pool.map(self._telling_runs, asked), strict=True))
        silent = [each for each in asked if not any(map(_may_give_verdict, runs[each]))]
        self._cache.save("silent workflows", key, _Silent(still_silent + silent, newest[0]["id"]))
        return {each: self._state_of(runs[each]) for each in asked}

    def _telling_runs(self, workflow: int) -> list[Json]:
        """Fetch some of a workflow's runs, among which is its newest verdict if it has one."""
        path = f"/actions/workflows/{workflow}/runs"
        runs = self._runs(path, _FIRST_PAGE)
        if len(runs) < _FIRST_PAGE or any(map(_has_verdict, runs)):
            return runs
        for verdict in _VERDICTS:
            found = self._runs(path, _FIRST_PAGE, status=verdict)
            if len(found) >= _FIRST_PAGE and not any(map(_has_verdict, found)):
                found = self._runs(path, 1, status=verdict, event="push")
            runs += found
        return runs

    def _state_of(self, runs: list[Json]) -> CiState:
        """Find the newest verdict.

        A re-run keeps its run's place in time, so that of an old commit is not the newest.
        """
        state = CiState.UNKNOWN
        for run in sorted(runs, key=lambda run: (run["created_at"], run["id"]), reverse=True):
            if run["event"] not in CI_EVENTS:
                continue
            conclusion = self._conclusion(run)
            if conclusion in FAILURES:
                self._failed_on.append(run.get("head_sha") or "")
                return CiState.RED
            if conclusion == "success":
                return CiState.GREEN
            if run["status"] != "completed":
                state = CiState.PENDING
        return state

    def _conclusion(self, run: Json) -> str | None:
        """Find a run's last verdict.

        A re-run that is unfinished or cancelled hides the verdict of the attempt before it.
        """
        conclusion: str | None = run["conclusion"]
        attempt = run.get("run_attempt") or 1
        while conclusion not in _VERDICTS and attempt > 1:
            attempt -= 1
            conclusion = self._get(f"/actions/runs/{run['id']}/attempts/{attempt}")["conclusion"]
        return conclusion

    def _workflows(self) -> list[Json]:
        workflows: list[Json] = []
        for page in count(1):
            reply = self._get("/actions/workflows", per_page=_FULL_PAGE, page=page)
            workflows += reply["workflows"]
            if not reply["workflows"] or len(workflows) >= reply["total_count"]:
                break
        return workflows

    def _runs(self, path: str, how_many: int, **filters: str) -> list[Json]:
        """Fetch the newest runs on the branch."""
        reply = self._get(
            path, branch=self._branch, per_page=how_many, exclude_pull_requests="true", **filters
        )
        return list(reply["workflow_runs"])

    def _get(self, path: str, **query: object) -> Any:
        url = f"repos/{self._address.name}{path}?{urlencode(query)}".removesuffix("?")
        return self._gh.api(self._address.host, url)


def _is_ci(workflow: Json, policy: Policy) -> bool:
    """Say whether a workflow is main's CI. A disabled one's last failure could never be mended."""
    if workflow["state"] != "active" or workflow["path"].startswith("dynamic/"):
        return False
    return counts_as_ci(workflow["name"], workflow["path"], policy)


def counts_as_ci(name: str, path: str, policy: Policy) -> bool:
    """Say whether a workflow is neither the loops' own nor in `github_ignore`."""
    file_name = os.path.basename(path)
    if is_our_workflow(name, policy) or policy.resolve(file_name).startswith("loopstate"):
        return False
    names = map(policy.resolve, (name, file_name, os.path.splitext(file_name)[0]))
    return set(names).isdisjoint(map(policy.resolve, policy.github_ignore))


def is_our_workflow(name: str, policy: Policy) -> bool:
    id = policy.resolve(name)
    return id in policy.loops or id.startswith("loopstate")


def _is_verdict(state: CiState) -> bool:
    return state in (CiState.RED, CiState.GREEN)


def _has_verdict(run: Json) -> bool:
    return run["event"] in CI_EVENTS and run["conclusion"] in _VERDICTS


def _may_give_verdict(run: Json) -> bool:
    """Say whether a run gives a verdict: now, when it ends, or when somebody runs it again."""
    return run["event"] in CI_EVENTS and run["conclusion"] != "skipped"
