"""Read a repository's loop files: the policy from the main branch, and the notes from the root."""

from __future__ import annotations

import os
from functools import cache, partial

from loopstate.globs.denylist import DenyRule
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
        self.own_pauses: list[Pause] = []  # in the root's files
        self.pauses_on_main: list[Pause] = []  # known only while main's files are not the root's
        self.warnings: list[str] = []
        self.own_repositories = cache(partial(_own_repositories, site.root))

    @property
    def is_on_main(self) -> bool:
        """Whether the root's own files are the ones that rule."""
        return self.ruling.source is self.working

    @property
    def found_files(self) -> bool:
        return bool(self.paths or self.ruling.source.paths)

    def spelled(self, name: str) -> str:
        """A loop file's path, in the letter case that it has on disk."""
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
        if not self.is_on_main:
            self._add_from_main(project)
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

    def _add_from_main(self, project: Project) -> None:
        """State files can deny paths and pause loops too, and a branch must not undo that."""
        main = self.ruling.source
        on_main = read_project(main, main)
        self.pauses_on_main = on_main.pauses
        project.policy.denylist = on_main.policy.denylist + _added_denials(project, on_main)
        project.problems += [problem for problem in main.problems if problem.blocks]
        for doubt in on_main.doubts:
            if doubt.key == "paused" and doubt not in project.problems:
                project.problems.append(doubt)
        differing = _differing_policy_files(self.working, main, project.policy)
        if differing:
            # A switch that a person throws in the checkout's budget file counts all the same.
            self.own_pauses = read_project(self.working, self.working).pauses
            self.warnings.append(
                f"{self.ruling.branch}'s policy counts, and this checkout differs from it in "
                f"{', '.join(differing[:5])}. To obey another branch in this clone, run "
                f"`git config {main_branch.SETTING} BRANCH`."
            )


def _own_repositories(root: str) -> list[str]:
    from loopstate.read.remotes import own_repositories  # few calls need it, and it starts git

    return own_repositories(root)


def _added_denials(project: Project, on_main: Project) -> list[DenyRule]:
    """What the checkout's state files deny besides. Their exceptions do not count."""
    known = {rule.text for rule in on_main.policy.denylist}
    return [rule for rule in project.policy.denylist if not rule.negated and rule.text not in known]


def _differing_policy_files(working: Source, main: Source, policy: Policy) -> list[str]:
    paths = {*filter(is_policy_file, working.paths + main.paths), *policy.linked_files}
    return sorted(path for path in paths if _lines(working, path) != _lines(main, path))


def _lines(source: Source, path: str) -> list[bytes]:
    """A checkout may have other line ends than its commit."""
    return (source.read(path) or b"").splitlines()
