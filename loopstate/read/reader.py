"""Read a repository's loop files: the policy from the main branch, and the notes from the root."""

from __future__ import annotations

import os
from functools import cache, partial

from loopstate.globs.denylist import added_denials
from loopstate.model.names import LOG_FILE, is_policy_file
from loopstate.model.notes import Project
from loopstate.model.policy import Pause, Policy
from loopstate.model.site import Site
from loopstate.model.terms import StoreKind
from loopstate.read import main_branch
from loopstate.read.cache import Cache
from loopstate.read.main_branch import Ruling
from loopstate.read.project import read_project, read_statements
from loopstate.read.sources import Source, WorkingFiles
from loopstate.read.stops import FoundPause, StopFinder, Stops
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.model.statements import Statement


class Reader:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.cache = Cache(site.root)
        self.working = WorkingFiles(site, self.cache)
        self.paths = self.working.paths
        self.log_name = self.spelled(LOG_FILE)
        self.ruling = main_branch.find_ruling(site, self.working)
        self.tried: Source | None = None
        if site.tried:
            self.tried = WorkingFiles(site.but(root=site.tried), Cache(site.tried))
        self.own_pauses: list[Pause] = []  # in the root's files
        self.typed_pauses: list[FoundPause] = []  # those that bind, in any worktree's files
        self.pauses_on_the_remote: list[FoundPause] = []  # that main here does not have yet
        self.pauses_on_main: list[Pause] = []  # known only while main's files are not the root's
        self.warnings: list[str] = []
        self.own_repositories = cache(partial(_own_repositories, site.root))

    @property
    def is_on_main(self) -> bool:
        """Whether the root's own files are the ones that rule."""
        return self.ruling.source is self.working

    @property
    def instructions(self) -> Source:
        """The files that a run's prompt and constraints come from."""
        return self.tried or self.ruling.source

    @property
    def found_files(self) -> bool:
        return bool(self.paths or self.instructions.paths)

    def spelled(self, name: str) -> str:
        """Spell a loop file's path in the letter case that it has on disk."""
        for path in self.paths:
            if path.lower() == name.lower():
                return path
        return name

    def project(self) -> Project:
        project = read_project(self.working, self.ruling.source)
        ruling = main_branch.unless_switching(self._site, self.ruling)
        project = self._read_again(ruling, project)
        ruling = main_branch.follow_setting(self._site, self.working, ruling, project.policy)
        project = self._read_again(ruling, project)
        self.own_pauses = project.pauses
        if self._site.git_dir and not self._site.as_written:
            self._add_stops_from_anywhere(project)
        else:
            self.typed_pauses = Stops.of(project).pauses
        if self.tried:
            from loopstate.read.tried import take_settings

            take_settings(project, self.tried)
        if self._site.git_dir:
            _give_agents_worktrees(project.policy)
        if os.environ.get("LOOPSTATE_STORE") == StoreKind.GIT:
            project.policy.store = StoreKind.GIT
        return project

    def _read_again(self, ruling: Ruling, project: Project) -> Project:
        if ruling is self.ruling:
            return project
        self.ruling = ruling
        return read_project(self.working, ruling.source)

    def statements(self) -> list[Statement]:
        return read_statements(self.ruling.source)

    def _add_stops_from_anywhere(self, project: Project) -> None:
        finder = StopFinder(self._site, self.ruling.source, project.policy, self.cache)
        here = Stops.of(project)
        if not self.is_on_main:
            here = finder.new_in(self._site.root_top, self._stops_of_the_checkout(project))
            self._add_from_main(project)
        remote = finder.on_the_remote()
        self.pauses_on_the_remote = remote.pauses
        project.policy.denylist += remote.denylist
        in_worktrees = [here, *finder.in_other_worktrees()]
        self.typed_pauses = [line for stops in in_worktrees for line in stops.pauses]
        for stops in (*in_worktrees, remote):
            _apply(stops, project)

    def _stops_of_the_checkout(self, project: Project) -> Stops:
        """Read the root's files by main's policy and, if that differs, by their own."""
        stops = Stops.of(project).but(switched_off={})
        differing = _differing_policy_files(self.working, self.ruling.source, project.policy)
        if not differing:
            return stops
        if not self.tried:
            self.warnings.append(
                f"{self.ruling.branch}'s policy counts, and this checkout differs from it in "
                f"{', '.join(differing[:5])}. To obey another branch in this clone, run "
                f"`git config {main_branch.SETTING} BRANCH`."
            )
        as_written = read_project(self.working, self.working)
        self.own_pauses = as_written.pauses
        return Stops.of(as_written)

    def _add_from_main(self, project: Project) -> None:
        """Add what main's state files deny and pause, which a branch must not undo."""
        main = self.ruling.source
        on_main = read_project(main, main)
        self.pauses_on_main = on_main.pauses
        added = added_denials(on_main.policy.denylist, project.policy.denylist)
        project.policy.denylist = on_main.policy.denylist + added
        project.problems += [problem for problem in main.problems if problem.blocks]
        own_doubts = Stops.of(project).doubts  # those that are new come back as stops
        project.problems = [each for each in project.problems if each not in own_doubts]
        project.problems += Stops.of(on_main).doubts


def _apply(stops: Stops, project: Project) -> None:
    project.problems += [doubt for doubt in stops.doubts if doubt not in project.problems]
    for id, place in stops.switched_off.items():
        loop = project.policy.loops.get(id)
        if loop and loop.enabled:
            loop.enabled = False
            loop.places["enabled"] = place


def _give_agents_worktrees(policy: Policy) -> None:
    for loop in policy.loops.values():
        if loop.agent and not loop.command and "worktree" not in loop.places:
            loop.worktree = True


def _own_repositories(root: str) -> list[str]:
    from loopstate.read.remotes import own_repositories  # few calls need it, and it starts git

    return own_repositories(root)


def _differing_policy_files(working: Source, main: Source, policy: Policy) -> list[str]:
    paths = {*filter(is_policy_file, working.paths + main.paths), *policy.linked_files}
    return sorted(path for path in paths if _lines(working, path) != _lines(main, path))


def _lines(source: Source, path: str) -> list[bytes]:
    """Read a file's lines without their ends.

    A checkout may have other line ends than its commit.
    """
    return (source.read(path) or b"").splitlines()
