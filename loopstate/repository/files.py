"""A repository's loop files, as they are at one moment."""

from __future__ import annotations

import os

from loopstate.model.errors import LoopstateError
from loopstate.model.names import ARCHIVE_FOLDER, POLICY_FILE, STATE_FILE
from loopstate.model.policy import Loop
from loopstate.model.site import Site
from loopstate.model.terms import StoreKind
from loopstate.read.reader import Reader
from loopstate.read.runlog.log import Log
from loopstate.system.clock import Clock


class Repository:
    """It reads the files once; `fresh` reads them again. `views` and `commit` add the ledger."""

    def __init__(self, site: Site, clock: Clock) -> None:
        self.site = site
        self.clock = clock
        self.reader = Reader(site)
        self.project = self.reader.project()
        self.policy = self.project.policy
        self.log = Log(site.root, self.reader.log_name, self.policy, self.reader.cache)
        self.state_file = site.path(self.reader.spelled(STATE_FILE))
        self.warnings: list[str] = []  # for the caller to show

    def fresh(self) -> Repository:
        again = Repository(self.site, self.clock)
        again.warnings = self.warnings
        return again

    @property
    def shares_ledger(self) -> bool:
        """Whether the ledger is on a remote, where each look costs a fetch."""
        return self.policy.store == StoreKind.GIT

    def logs(self) -> list[Log]:
        """The archives, oldest first, and then the log."""
        folder = self.site.path(ARCHIVE_FOLDER)
        archives = []
        if os.path.isdir(folder):
            for name in sorted(os.listdir(folder)):
                if name.endswith(".md"):
                    path = f"{ARCHIVE_FOLDER}/{name}"
                    archives.append(Log(self.site.root, path, self.policy, self.reader.cache))
        return [*archives, self.log]

    def require_files(self) -> None:
        if not self.reader.paths:
            raise LoopstateError(
                f"no {POLICY_FILE} or other loop file in {self.site.root}. "
                "Run `loopstate init` there, or give --root."
            )

    def require_sound_files(self) -> None:
        self.require_files()
        self.project.require_sound()

    def sound_loop(self, name: str) -> Loop:
        """The loop, for a caller that must not go on if any file is damaged."""
        self.require_sound_files()
        return self.policy.loop(name)

    def ask_github(self, targets: list[str]) -> None:
        """Add the host's word on main's CI and on these targets, if LOOP.md asks for it."""
        if self.policy.github:
            from loopstate.read.github import preflight

            self.warnings += preflight(self.site, self.project, self.reader.cache, targets)
