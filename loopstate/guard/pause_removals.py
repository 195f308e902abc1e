"""The committed pauses that a change would take away. On main, such a commit ends the pause."""

from __future__ import annotations

from collections.abc import Callable

from loopstate.decide.change_rules import RemovedPause
from loopstate.read.cache import Cache
from loopstate.read.committed import CommittedFiles
from loopstate.read.project import read_project
from loopstate.read.sources import Source
from loopstate.repository import committed_pauses, held_pauses
from loopstate.repository.files import Repository

NewContent = Callable[[str], bytes | None]


class _ChangedFiles(Source):
    """A commit's files, with some of them as the change has them."""

    def __init__(self, before: Source, cache: Cache, changed: set[str], new: NewContent) -> None:
        super().__init__(cache, before.paths)
        self._before = before
        self._changed = changed
        self._new = new

    def _content(self, path: str) -> bytes | None:
        return self._new(path) if path in self._changed else self._before.read(path)

    def exists(self, path: str) -> bool:
        return self._content(path) is not None


def between(repo: Repository, commit: str, paths: list[str], new: NewContent) -> list[RemovedPause]:
    """`paths` are those that change after the commit, and `new` gives their new content."""
    before = CommittedFiles(repo.site, commit, role="history")
    changed = set(paths)
    touched = [line for line in read_project(before, before).pauses if line.place.path in changed]
    if not touched:
        return []
    after = _ChangedFiles(before, Cache(f"{repo.site.root} change"), changed, new)
    still_paused = {line.loop for line in read_project(after, before).pauses}
    removed = []
    for line in touched:
        if line.loop not in still_paused:
            ids = [committed_pauses.dismissal(repo, line, commit), held_pauses.id_in(before, line)]
            removed.append(RemovedPause(line.loop, line.place, [id for id in ids if id]))
    return removed
