"""Ask each of a loop's conditions, and put their answers together."""

from __future__ import annotations

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from loopstate.gate.preflight import main_commits, offers, own_command
from loopstate.github import facts, hub, pull_requests
from loopstate.github.address import NotOnGitHub
from loopstate.github.gh import NoAnswer
from loopstate.github.workflow_runs import Verdicts
from loopstate.model.candidates import Candidate, CannotTell, Survey
from loopstate.model.ledger import Mark
from loopstate.model.policy import Condition, Loop
from loopstate.model.terms import CiState, Watch
from loopstate.repository import checkout
from loopstate.repository.files import Repository
from loopstate.system.git import git_text

_AT_ONCE = 8  # loops
_QUIET = {
    Watch.MAIN_RED: "main is not red",
    Watch.OPEN_PRS: "no open pull request has changed",
    Watch.NEW_COMMITS: "main has not changed",
    Watch.CHANGED: "its paths on main have not changed",
    Watch.COMMAND: "its `when` command found nothing new",
}
_UNTESTED = "main has its last fix, which CI has not tested yet"


class Surveyor:
    """What asks the loops' conditions.

    The loops that one surveyor asks about share its look at GitHub and at the remote.
    """

    def __init__(self, repo: Repository, dry_run: bool = False) -> None:
        self._repo = repo
        self._dry_run = dry_run
        self._host = facts.Host(repo.site, repo.reader.cache, repo.clock())
        self._shared_answers = threading.Lock()
        self.main_is_red = False  # by GitHub's word

    def survey_all(self, marks_by_loop: dict[str, dict[str, Mark]]) -> dict[str, Survey]:
        """Survey several loops side by side, so that slow commands take no longer than one."""

        def survey(name: str) -> Survey:
            return self.survey(self._repo.policy.loops[name], marks_by_loop[name], picks=[])

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return dict(zip(marks_by_loop, pool.map(survey, marks_by_loop), strict=True))

    def survey(self, loop: Loop, marks: dict[str, Mark], picks: list[str]) -> Survey:
        """Ask a loop's conditions for its candidates.

        Candidates that the caller offers take the place of the loop's `when`.
        """
        if picks:
            candidates = offers.candidates(picks, self._repo.site.here, marks)
            return Survey(candidates, quiet=["none of the candidates has changed"])
        found = Survey()
        offered: list[str] = []
        for condition in loop.when:
            found.quiet.append(_QUIET[condition.watch])
            try:
                if condition.watch != Watch.COMMAND:
                    with self._shared_answers:
                        found.candidates += self._built_in(loop, condition, marks)
                elif self._dry_run:
                    found.is_partial = True
                else:
                    offered += own_command.offers(self._repo, loop, condition.command)
            except CannotTell as why:
                found.troubles.append(str(why))
                found.lacks_targets |= condition.watch == Watch.OPEN_PRS
        try:
            found.candidates += own_command.candidates(offered, self._repo.site.root, marks)
        except CannotTell as why:
            found.troubles.append(str(why))
        if any(candidate.is_stale for candidate in found.candidates):
            found.quiet[found.quiet.index(_QUIET[Watch.MAIN_RED])] = _UNTESTED
        effect = "has no target" if found.lacks_targets else "goes on as if it had no `when`"
        for trouble in found.troubles:
            self._repo.warn(f"{loop.id} {effect}: {trouble}")
        return found

    def _built_in(
        self, loop: Loop, condition: Condition, marks: dict[str, Mark]
    ) -> list[Candidate]:
        if condition.watch == Watch.MAIN_RED:
            return self._red_main(loop, marks.get(Watch.MAIN_RED, Mark()))
        if condition.watch != Watch.OPEN_PRS:
            return [self._main.candidate(condition.paths, marks)]
        if hub.is_turned_off(self._repo.policy):
            raise CannotTell("open-prs needs GitHub, and LOOP.md has `github: false`")
        try:
            pulls = self._host.for_loop(loop.id).open_pull_requests(self._repo.policy)
        except NoAnswer as error:
            raise self._no_word("pull requests", error) from None
        return pull_requests.candidates(pulls, self._repo.policy, marks)

    def _red_main(self, loop: Loop, mark: Mark) -> list[Candidate]:
        main_ci = self._main_ci(loop)
        if main_ci.state != CiState.RED:
            return []
        is_stale = self._main.has_untested_fix(mark.own_commits, main_ci.failed_on)
        return [Candidate(Watch.MAIN_RED, is_stale=is_stale)]

    def _main_ci(self, loop: Loop) -> Verdicts:
        """Find the state of main's CI.

        GitHub is asked first: a loop that sleeps cannot keep its state file up to date.
        """
        project = self._repo.project
        state = project.but(live_main_ci=None).main_ci.state
        live = Verdicts()
        try:
            if not hub.is_turned_off(self._repo.policy):
                live = self._host.for_loop(loop.id).verdicts(project.policy)
        except NoAnswer as error:
            if state != CiState.RED and self._relies_on_github(error):
                raise self._no_word("main's CI", error) from None
        self.main_is_red = live.state == CiState.RED
        if facts.outranks_the_files(live.state, state):
            return live
        if state == CiState.UNKNOWN:
            raise CannotTell("neither gh nor a state file tells whether main's CI is red")
        return Verdicts(state)

    def _no_word(self, subject: str, error: NoAnswer) -> CannotTell:
        if error.said:
            self._repo.warn(f"gh said: {error.said}")
        return CannotTell(f"gh gave no word on {subject} ({error})")

    def _relies_on_github(self, error: NoAnswer) -> bool:
        """Say whether the project counts on GitHub for main's CI.

        If so, a file's "green" may be stale, and must not hide that gh has failed.
        """
        if self._repo.policy.github or not isinstance(error, NotOnGitHub):
            return True
        return "github" in git_text(self._repo.site.root, "remote", "-v", check=False).lower()

    @cached_property
    def _main(self) -> main_commits.Main:
        return main_commits.Main(self._repo)

    def repository_now(self) -> Repository:
        """Read the files again after the survey, in which time a person may have typed a pause."""
        repo = self._repo.fresh()
        repo.require_sound_files()
        repo.project.live_links = self._repo.project.live_links
        repo.project.live_main_ci = self._repo.project.live_main_ci
        if self._repo.project.unrest:
            checkout.note_unrest(repo)
        if self.main_is_red:
            repo.project.live_main_ci = CiState.RED
        return repo
