"""What GitHub says, through `gh`: main's CI, and the open pull requests."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from loopstate.github import pull_requests
from loopstate.github.address import Address, find_address
from loopstate.github.gh import RATE_LIMITED, Gh, NoAnswer, known_shape
from loopstate.github.pull_requests import PullRequest
from loopstate.github.workflow_runs import Verdicts, WorkflowRuns
from loopstate.model.claims import Link
from loopstate.model.notes import Project
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.model.terms import CiState
from loopstate.read.cache import Cache
from loopstate.read.main_branch import main_tip

TIME_LIMIT = 8  # seconds, for all the calls of one decision together
TIME_LIMIT_OF_WHEN = 30  # a `when` asks for more, and without an answer it costs a run
CACHE_LIFE = 60


def add_live_facts(host: Host, project: Project, wants_links: bool) -> list[str]:
    """Add what GitHub says to the project. Returns warnings; with no answer, the files decide."""
    warnings = []
    try:
        state = host.main_ci(project.policy)
        if outranks_the_files(state, project.main_ci.state):
            project.live_main_ci = state
    except NoAnswer as error:
        warnings.append(_warning("main's CI", error))
    try:
        if wants_links:
            project.live_links = host.links(project.policy)
    except NoAnswer as error:
        warnings.append(_warning("pull requests", error))
    return warnings


def _warning(subject: str, error: NoAnswer) -> str:
    text = f"gh gave no word on {subject} ({error}); going by the files"
    if error.said:
        text += f". It said: {error.said}"
    return text


def outranks_the_files(live: CiState, written: CiState) -> bool:
    if live == CiState.PENDING:
        # A first run in progress does not disprove what a file says.
        return written != CiState.RED
    return live != CiState.UNKNOWN


class _Answer(Record):
    asked_at: float
    asked_at_pretended: float  # as `--now` had it
    value: Any  # None if GitHub's rate limit refused it
    used_by: list[str] = []  # the loops whose `when` has had it


class Host:
    """GitHub, as one call asks it.

    Answers are kept for a minute, so that loops which are due together share one.
    """

    def __init__(self, site: Site, cache: Cache, now: float) -> None:
        self._site = site
        self._cache = cache
        self._now = now
        self._loop = ""
        self._gh = Gh(site.root, TIME_LIMIT)
        self._address: Address | None = None
        self._answers: dict[str, Any] = {}  # or errors; even if there is no cache

    def for_loop(self, loop: str) -> Host:
        """Ask for this loop's `when` from now on. It never gets the same kept answer twice."""
        self._loop = loop
        self._gh = Gh(self._site.root, TIME_LIMIT_OF_WHEN)
        return self

    def main_ci(self, policy: Policy) -> CiState:
        return self.verdicts(policy).state

    def verdicts(self, policy: Policy) -> Verdicts:
        main = main_tip(self._site, policy)
        branch = main.name if main else policy.main_branch

        def ask(gh: Gh, address: Address) -> Verdicts:
            return WorkflowRuns(gh, address, branch, self._cache).verdicts(policy)

        settings = repr((branch, sorted(policy.loops), policy.github_ignore))
        found: Verdicts = self._answer("main's verdicts", ask, policy, settings)
        return found

    def links(self, policy: Policy) -> list[Link]:
        return list(self._answer("links", pull_requests.links, policy))

    def open_pull_requests(self, policy: Policy) -> list[PullRequest]:
        ask = partial(pull_requests.open_pull_requests, policy=policy)
        settings = repr((sorted(policy.loops), policy.trusted_authors))
        return list(self._answer("pull requests", ask, policy, settings))

    def _answer(
        self, subject: str, ask: Callable[[Gh, Address], Any], policy: Policy, settings: str = ""
    ) -> Any:
        if subject not in self._answers:
            try:
                self._answers[subject] = self._kept_or_new(subject, ask, policy, settings)
            except NoAnswer as error:
                self._answers[subject] = error
        answer = self._answers[subject]
        if isinstance(answer, NoAnswer):
            raise answer
        return answer

    def _kept_or_new(
        self, subject: str, ask: Callable[[Gh, Address], Any], policy: Policy, settings: str
    ) -> Any:
        name = f"gh {subject}"
        key = repr((policy.remote, os.environ.get("GH_HOST"), os.environ.get("GH_REPO"), settings))
        answer: _Answer | None = self._cache.load(name, key)
        if not answer or not self._is_fresh(answer):
            answer = _Answer(time.time(), self._now, self._new(ask, policy))
            self._cache.save(name, key, answer)
        if answer.value is None:
            raise NoAnswer(RATE_LIMITED)
        if self._loop:
            answer.used_by.append(self._loop)
            self._cache.save(name, key, answer)
        return answer.value

    def _new(self, ask: Callable[[Gh, Address], Any], policy: Policy) -> Any:
        self._address = self._address or find_address(self._gh, policy.remote)
        try:
            with known_shape():
                return ask(self._gh, self._address)
        except NoAnswer as error:
            if str(error) == RATE_LIMITED:  # kept too, since GitHub bans those who go on asking
                return None
            raise

    def _is_fresh(self, answer: _Answer) -> bool:
        ages = (time.time() - answer.asked_at, self._now - answer.asked_at_pretended)
        return all(0 <= age < CACHE_LIFE for age in ages) and self._loop not in answer.used_by
