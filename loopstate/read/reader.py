"""Choose which version of the loop files counts, and read it."""

from __future__ import annotations

import os

from loopstate.model.names import LOG_FILE
from loopstate.model.notes import Project
from loopstate.model.policy import Statement
from loopstate.model.site import Site
from loopstate.model.terms import StoreKind
from loopstate.read.cache import Cache
from loopstate.read.project import read_project, read_statements
from loopstate.read.sources import WorkingFiles


class Reader:
    def __init__(self, site: Site) -> None:
        self.cache = Cache(site.root)
        self.working = WorkingFiles(site, self.cache)
        self.paths = self.working.paths
        self.log_name = self.spelled(LOG_FILE)

    def spelled(self, name: str) -> str:
        """A loop file's path, in the letter case that it has on disk."""
        for path in self.paths:
            if path.lower() == name.lower():
                return path
        return name

    def project(self) -> Project:
        project = read_project(self.working, self.working)
        if os.environ.get("LOOPSTATE_STORE") == StoreKind.GIT:
            project.policy.store = StoreKind.GIT
        return project

    def statements(self) -> list[Statement]:
        return read_statements(self.working)
