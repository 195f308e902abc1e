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
from loopstate.model.site import Site
from loopstate.model.terms import CiState
from loopstate.model.wording import redact
from loopstate.read.cache import Cache

TIME_LIMIT, CACHE_LIFE = 8, 60  # seconds, for all the calls of one pre-flight together
_FAILURES = ("failure", "timed_out", "startup_failure")


def preflight(site: Site, project: Project, cache: Cache, targets: list[str]) -> list[str]:
    """Add what GitHub says to the project. Returns warnings; with no answer, the files decide."""
    host, warnings = _Host(site, cache), []
    try:
        state = _main_ci(host, project)
        # A run in progress does not disprove what a file says about the last one.
        if state in ("red", "green") or (state == "pending" and project.main_ci.state != "red"):
            project.live_main_ci = CiState(state)
    except _NoAnswer as error:
        warnings.append(f"gh gave no word on main's CI ({error}); going by the files")
    try:
        if targets:
            project.live_links = _links(host)
    except _NoAnswer as error:
        warnings.append(f"gh gave no word on pull requests ({error}); going by the files")
    return warnings


class _NoAnswer(Exception):
    pass


class _Host:
    def __init__(self, site: Site, cache: Cache) -> None:
        self._folder, self._cache, self._deadline = site.root, cache, time.monotonic() + TIME_LIMIT

    def ask(self, *args: str, shape: type[Any]) -> Any:
        name = " ".join(("gh", *args[:2]))
        cached = self._cache.load(name, repr(args))
        if cached and 0 <= time.time() - cached[0] < CACHE_LIFE:
            return json.loads(cached[1])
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
            if result.returncode:
                raise ValueError(redact(" ".join(result.stderr.split()))[:200])
            reply = json.loads(result.stdout)
            if not isinstance(reply, shape) or (
                shape is list and not all(isinstance(r, dict) for r in reply)
            ):
                raise ValueError("its reply has an unknown shape")
        except subprocess.TimeoutExpired:
            raise _NoAnswer(f"no answer within {TIME_LIMIT} s") from None
        except (OSError, ValueError) as error:
            raise _NoAnswer(str(error)) from None
        self._cache.save(name, repr(args), [time.time(), result.stdout])
        return reply


def _main_ci(host: _Host, project: Project) -> str:
    """Each workflow's newest run on main's commit. The newest run alone could hide a red one."""
    policy = project.policy
    branch = quote(policy.main_branch or "HEAD")
    commit = str(
        host.ask("api", f"repos/{{owner}}/{{repo}}/commits/{branch}", shape=dict).get("sha")
    )
    fields = "headSha,workflowName,status,conclusion,createdAt"
    runs = host.ask(
        "run", "list", "--commit", commit, "--limit", "200", "--json", fields, shape=list
    )
    own = {*policy.loops, *map(policy.resolve, policy.github_ignore)}
    newest: dict[str, Any] = {}
    for run in sorted(runs, key=lambda run: str(run.get("createdAt")), reverse=True):
        name = policy.resolve(str(run.get("workflowName")))
        if run.get("headSha") == commit and name not in own and not name.startswith("loopstate"):
            newest.setdefault(name, run)
    if any(run.get("conclusion") in _FAILURES for run in newest.values()):
        return "red"
    if any(run.get("status") != "completed" for run in newest.values()):
        return "pending"
    return (
        "green" if any(run.get("conclusion") == "success" for run in newest.values()) else "unknown"
    )


def _links(host: _Host) -> list[Link]:
    """All open pull requests, since the one that matters may be the holder's."""
    pulls = host.ask(
        "pr", "list", "--limit", "500", "--json", "number,headRefName,isCrossRepository", shape=list
    )
    ours = (pull for pull in pulls if pull.get("headRefName") and not pull.get("isCrossRepository"))
    return [Link(f"#{pull.get('number')}", str(pull["headRefName"])) for pull in ours]
