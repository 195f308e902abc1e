"""A repository's loop files, as they are at one moment."""

from __future__ import annotations

import os

from loopstate.model.clock import iso
from loopstate.model.errors import LoopstateError, Refused
from loopstate.model.names import ARCHIVE_FOLDER, POLICY_FILE, STATE_FILE
from loopstate.model.policy import Loop
from loopstate.model.site import Site
from loopstate.read.reader import Reader
from loopstate.read.runlog.log import Log
from loopstate.store.choice import StoreChoice
from loopstate.system import files
from loopstate.system.clock import Clock


class Repository:
    """A repository's loop files.

    It reads the files once; `fresh` reads them again. `views` and `commit` add the ledger.
    """

    def __init__(self, site: Site, clock: Clock) -> None:
        self.site = site
        self.clock = clock
        self.reader = Reader(site)
        self.project = self.reader.project()
        self.policy = self.project.policy
        self.log = Log(site.root, self.reader.log_name, self.policy, self.reader.cache)
        self.state_file = site.path(self.reader.spelled(STATE_FILE))
        self.warnings = list(self.reader.warnings)  # for the caller to show

    def fresh(self) -> Repository:
        again = Repository(self.site, self.clock)
        for warning in again.warnings:
            self.warn(warning)
        again.warnings = self.warnings
        return again

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def choose_store(self) -> StoreChoice:
        choice = StoreChoice(self.site, self.policy)
        for warning in choice.warnings:
            self.warn(warning)
        return choice

    @property
    def shares_ledger(self) -> bool:
        """Whether the ledger is on a remote, where each look costs a fetch."""
        return self.choose_store().is_shared

    def logs(self) -> list[Log]:
        """List the archives, oldest first, and then the log."""
        folder = self.site.path(ARCHIVE_FOLDER)
        archives = []
        if os.path.isdir(folder):
            for name in sorted(os.listdir(folder)):
                if name.endswith(".md"):
                    path = f"{ARCHIVE_FOLDER}/{name}"
                    archives.append(Log(self.site.root, path, self.policy, self.reader.cache))
        return [*archives, self.log]

    def require_files(self) -> None:
        if not self.reader.found_files:
            raise LoopstateError(
                f"no {POLICY_FILE} or other loop file in {self.site.root}. "
                "Run `loopstate init` there, or give --root."
            )

    def require_sound_files(self) -> None:
        self.require_files()
        self.project.require_sound()

    def require_writable_log(self) -> None:
        """Refuse a log that cannot be written.

        A run that could not be logged must not start. The ledger can hold it for an owner.
        """
        if not (self.site.git_dir and files.is_another_users(self.log.path)):
            files.require_writable(self.log.path)

    def require_no_try(self, action: str) -> None:
        if self.site.tried:
            raise Refused(f"this run is a try, so it may not {action}")

    def require_present_time(self) -> None:
        if self.clock.is_ahead:
            raise LoopstateError(
                f"{iso(self.clock())} has not come yet, and loopstate cannot act in the future. "
                "To see what would happen then, use `check --dry-run` or `plan`."
            )

    def leave_the_future(self) -> None:
        """Go back to the real time if the clock pretends to be ahead.

        A write dated ahead would end live leases, and outlast the failures that follow it.
        """
        if self.clock.is_ahead:
            self.warn(f"{iso(self.clock())} has not come yet, so this call acts at the real time")
            self.clock.stop_pretending()

    def sound_loop(self, name: str) -> Loop:
        """Look a loop up, for a caller that must not go on if any file is damaged."""
        self.require_sound_files()
        return self.policy.loop(name)

    def ask_github(self, wants_links: bool = False) -> None:
        """Add the host's word on main's CI and pull requests' branches, if LOOP.md asks for it."""
        if self.policy.github:
            from loopstate.github import facts

            host = facts.Host(self.site, self.reader.cache, self.clock())
            for warning in facts.add_live_facts(host, self.project, wants_links):
                self.warn(warning)
