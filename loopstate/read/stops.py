"""Find the pauses and off switches outside main's own files, since "stop" counts from anywhere.

One binds if it is new in a worktree, on the checked-out branch or on the remote's main. One that
was only inherited from an older main does not, since main may have lifted it.
"""

from __future__ import annotations

import os
import posixpath

from loopstate.globs.denylist import DenyRule
from loopstate.model.errors import LoopstateError
from loopstate.model.names import LOG_FILE
from loopstate.model.notes import Project
from loopstate.model.places import Doubt, Place
from loopstate.model.policy import Pause, Policy
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.read.cache import Cache
from loopstate.read.discover import loop_files_among
from loopstate.read.main_branch import main_tip, remote_tip
from loopstate.read.project import read_project
from loopstate.read.site import other_worktrees, own_git_dir, seen_from
from loopstate.read.sources import READ_AT_MOST, ChangedFiles, Source
from loopstate.system import files, refs


class FoundPause(Pause):
    """A pause whose place may lie in another worktree."""

    name: str = ""  # of its file, from the root of that worktree


class Stops(Record):
    """All in one version of the loop files that holds loops back."""

    pauses: list[FoundPause] = []
    doubts: list[Doubt] = []  # that may be pauses
    switched_off: dict[str, Place] = {}  # by loop
    denylist: list[DenyRule] = []

    @classmethod
    def of(cls, project: Project) -> Stops:
        loops = project.policy.loops.values()
        return Stops(
            pauses=[FoundPause(**vars(line), name=line.place.path) for line in project.pauses],
            doubts=[doubt for doubt in project.doubts if doubt.key in ("paused", "enabled")],
            switched_off={loop.id: loop.place("enabled") for loop in loops if not loop.enabled},
        )

    def __bool__(self) -> bool:
        return bool(self.pauses or self.doubts or self.switched_off)

    @property
    def keys(self) -> set[str]:
        """Name each stop by its loop and its file, since its line may move."""
        return {*map(_key, self.pauses), *map(_key, self.doubts), *self.switched_off}

    def without(self, keys: set[str]) -> Stops:
        return self.but(
            pauses=[line for line in self.pauses if _key(line) not in keys],
            doubts=[doubt for doubt in self.doubts if _key(doubt) not in keys],
            switched_off={id: place for id, place in self.switched_off.items() if id not in keys},
        )

    def located(self, prefix: str) -> Stops:
        """Put a folder or a branch before each place, so that a person can find the line."""

        def moved(place: Place) -> Place:
            return Place(prefix + place.path, place.line)

        return Stops(
            pauses=[line.but(place=moved(line.place)) for line in self.pauses],
            doubts=[doubt.but(place=moved(doubt.place)) for doubt in self.doubts],
            switched_off={id: moved(place) for id, place in self.switched_off.items()},
            denylist=[rule.but(place=moved(rule.place)) for rule in self.denylist],
        )


class _SeenStops(Record):
    stamp: str  # of a worktree's loop files
    stops: Stops


def _key(line: Pause | Doubt) -> str:
    return f"{line.loop} {line.place.path}"


class StopFinder:
    """Looks outside main's files. Each answer is cached, so that a decision starts no git."""

    def __init__(self, site: Site, main_files: Source, policy: Policy, cache: Cache) -> None:
        self._site = site
        self._main_files = main_files
        self._policy = policy
        self._cache = cache
        self._main = main_tip(site, policy)
        self._remote = self._main and remote_tip(site, policy, self._main.name)

    def new_in(self, worktree: str, stops: Stops) -> Stops:
        """Keep those of a worktree's stops that are uncommitted, or new on its branch."""
        head = stops and refs.head_of(own_git_dir(worktree), self._site.git_dir or "")
        if not head or not self._main:
            return stops
        mains = [self._main.commit, self._remote or self._main.commit]
        return stops.without(self._inherited(worktree, head, mains))

    def on_the_remote(self) -> Stops:
        """Find what the remote's main has gained since this clone's main parted from it."""
        if not self._main or not self._remote or self._remote == self._main.commit:
            return Stops()
        stops = self._at(self._remote, "remote")
        known = {rule.text for rule in self._policy.denylist}
        denied = [rule for rule in stops.denylist if rule.negated or rule.text not in known]
        if not stops and all(rule.negated for rule in denied):
            return Stops()
        inherited = self._inherited("remote", self._remote, [self._main.commit])
        stops = stops.without(inherited)
        stops.denylist = [rule for rule in denied if f"deny {rule.text}" not in inherited]
        return stops.located(f"{self._policy.remote}/{self._main.name}:")

    def in_other_worktrees(self) -> list[Stops]:
        """Find the new stops of each worktree but the root's."""
        worktrees = other_worktrees(self._site)
        if not worktrees:
            return []
        known: dict[str, _SeenStops] = self._cache.load("stops", "") or {}
        latest = {}
        found = []
        for worktree in worktrees:
            folder = self._site.folder_in(worktree)
            try:
                names = self._loop_files_in(folder)
                stamp = repr([(name, files.changed_at(f"{folder}/{name}")) for name in names])
                seen = known.get(worktree)
                if not seen or seen.stamp != stamp:
                    seen = _SeenStops(stamp, self._read(folder, names))
                latest[worktree] = seen
                stops = seen.stops
                # After `cp -r`, git still lists the original's worktrees in the copy.
                if stops and seen_from(self._site, worktree).top == worktree:
                    prefix = files.path_from(self._site.root, folder)
                    found.append(self.new_in(worktree, stops).located(f"{prefix}/"))
            except (LoopstateError, OSError):  # it is gone, or is being made or removed
                continue
        if latest != known:
            self._cache.save("stops", "", latest)
        return found

    def _loop_files_in(self, folder: str) -> list[str]:
        names = {*self._main_files.paths, *loop_files_among(os.listdir(folder), nested=False)}
        names.update(loop.state_file for loop in self._policy.loops.values() if loop.state_file)
        switches = self._policy.switches
        if switches:
            names.update(switches.files, (marker.path for marker in switches.markers))
        return sorted(name for name in names if name.lower() != LOG_FILE)

    def _read(self, folder: str, names: list[str]) -> Stops:
        """Parse only the files that differ from main's. If none does, it has no stop of its own."""
        changes: dict[str, bytes | None] = {}
        for name in names:
            path = posixpath.join(folder, name)
            data = files.read_bytes(path, READ_AT_MOST) if os.path.isfile(path) else None
            if data is not None and data != self._main_files.read(name):
                changes[name] = data
        if not changes:
            return Stops()
        source = ChangedFiles(self._main_files, changes, folder)
        stops = Stops.of(read_project(source, source))
        return Stops(
            [line for line in stops.pauses if line.place.path in changes],
            [doubt for doubt in stops.doubts if doubt.place.path in changes],
            {id: place for id, place in stops.switched_off.items() if place.path in changes},
        )

    def _inherited(self, owner: str, head: str, mains: list[str]) -> set[str]:
        """Name the stops that a commit has kept from the last commit that it shares with main."""
        name, key = f"stops inherited by {owner}", f"{head} {mains}"
        keys: list[str] | None = self._cache.load(name, key)
        if keys is None:
            from loopstate.system.git import git_text

            keys = []
            fork = git_text(self._site.root, "merge-base", head, *mains, check=False)
            if fork:
                at_fork = self._at(fork, "fork")
                keys += at_fork.keys & self._at(head, "head").keys
                keys += [f"deny {rule.text}" for rule in at_fork.denylist if not rule.negated]
            self._cache.save(name, key, keys)
        return set(keys)

    def _at(self, commit: str, role: str) -> Stops:
        stops: Stops | None = self._cache.load(f"stops of {role}", commit)
        if stops is None:
            from loopstate.read.committed import CommittedFiles

            source = CommittedFiles(self._site, commit, role="history")
            project = read_project(source, source)
            stops = Stops.of(project).but(denylist=project.policy.denylist)
            self._cache.save(f"stops of {role}", commit, stops)
        return stops
