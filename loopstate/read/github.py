"""The opt-in live pre-flight, through `gh`: main's CI, and which branch a pull request is on."""

from __future__ import annotations

import json
import os
import subprocess
import time
from typing import Any
from urllib.parse import quote

from loopstate.model.claims import Link
from loopstate.model.notes import Project
from loopstate.model.policy import Policy
from loopstate.model.site import Site
from loopstate.model.terms import CiState
from loopstate.model.wording import redact
from loopstate.read.cache import Cache

TIME_LIMIT = 8  # seconds, for all the calls of one pre-flight together
CACHE_LIFE = 60
_FAILURES = ("failure", "timed_out", "startup_failure")


def preflight(site: Site, project: Project, cache: Cache, targets: list[str]) -> list[str]:
    """Add what GitHub says to the project. Returns warnings; with no answer, the files decide."""
    host = _Host(site, cache)
    warnings = []
    try:
        state = _main_ci(host, project.policy)
        if _outranks_the_files(state, project.main_ci.state):
            project.live_main_ci = state
    except _NoAnswer as error:
        warnings.append(f"gh gave no word on main's CI ({error}); going by the files")
    try:
        if targets:
            project.live_links = _links(host)
    except _NoAnswer as error:
        warnings.append(f"gh gave no word on pull requests ({error}); going by the files")
    return warnings


def _outranks_the_files(live: CiState, written: CiState) -> bool:
    if live == CiState.PENDING:
        # A run in progress does not disprove what a file says about the last one.
        return written != CiState.RED
    return live != CiState.UNKNOWN


class _NoAnswer(Exception):
    pass


class _Host:
    def __init__(self, site: Site, cache: Cache) -> None:
        self._folder = site.root
        self._cache = cache
        self._deadline = time.monotonic() + TIME_LIMIT

    def ask(self, *args: str, shape: type[Any]) -> Any:
        """The reply as JSON: one object if the shape is `dict`, and several if it is `list`."""
        name = " ".join(("gh", *args[:2]))
        cached = self._cache.load(name, repr(args))
        if cached:
            asked_at, text = cached
            if 0 <= time.time() - asked_at < CACHE_LIFE:
                return json.loads(text)
        text = self._run_gh(args)
        reply = _parsed(text, shape)
        self._cache.save(name, repr(args), [time.time(), text])
        return reply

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
                env=os.environ | {"GH_PROMPT_DISABLED": "1", "NO_COLOR": "1"},
            )
        except subprocess.TimeoutExpired:
            raise _NoAnswer(f"no answer within {TIME_LIMIT} s") from None
        except (OSError, ValueError) as error:
            raise _NoAnswer(str(error)) from None
        if result.returncode:
            raise _NoAnswer(redact(" ".join(result.stderr.split()))[:200])
        return result.stdout


def _parsed(text: str, shape: type[Any]) -> Any:
    try:
        reply = json.loads(text)
    except ValueError as error:
        raise _NoAnswer(str(error)) from None
    fits = isinstance(reply, shape)
    if fits and shape is list:
        fits = all(isinstance(item, dict) for item in reply)
    if not fits:
        raise _NoAnswer("its reply has an unknown shape")
    return reply


def _main_ci(host: _Host, policy: Policy) -> CiState:
    runs = _newest_runs_on_main(host, policy)
    if any(run.get("conclusion") in _FAILURES for run in runs):
        return CiState.RED
    if any(run.get("status") != "completed" for run in runs):
        return CiState.PENDING
    if any(run.get("conclusion") == "success" for run in runs):
        return CiState.GREEN
    return CiState.UNKNOWN


def _newest_runs_on_main(host: _Host, policy: Policy) -> list[dict[str, Any]]:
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


def _links(host: _Host) -> list[Link]:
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
