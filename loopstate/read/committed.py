"""The loop files as one commit has them."""

from __future__ import annotations

import posixpath

from loopstate.model.names import LOG_FILE
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.read.cache import Cache
from loopstate.read.discover import LOOP_FILE_ENDINGS, is_live_folder, loop_files_among
from loopstate.read.sources import READ_AT_MOST, Source

_ANY_BYTE = "latin-1"  # so that the cache, which is JSON, can hold any file


class Snapshot(Record):
    paths: list[str]
    contents: dict[str, str | None] = {}  # of the files that have been asked for


class CommittedFiles(Source):
    """The loop files of one commit.

    A commit never changes, so git is asked about each of its files only once. Each `role` has a
    cache of its own, in which a newer commit takes the place of the last.
    """

    def __init__(self, site: Site, commit: str, role: str) -> None:
        self._site = site
        self.commit = commit
        cache = Cache(f"{site.root} {role}")
        self._snapshot: Snapshot = cache.load("snapshot", commit) or Snapshot(self._list())
        super().__init__(f"commit {commit[:12]}", cache, self._snapshot.paths)

    def _list(self) -> list[str]:
        from loopstate.system.git import git_text

        listing = git_text(self._site.root, "ls-tree", "-r", "-z", "--name-only", self.commit)
        by_folder: dict[str, list[str]] = {}
        for path in listing.split("\0"):
            if not path.lower().endswith(LOOP_FILE_ENDINGS):  # which spares most of a large tree
                continue
            folder, name = posixpath.split(path)
            by_folder.setdefault(folder, []).append(name)
        paths = []
        for folder, names in by_folder.items():
            if all(map(is_live_folder, folder.split("/"))):
                found = loop_files_among(names, nested=bool(folder))
                paths += [posixpath.join(folder, name) for name in found]
        return sorted(paths, key=lambda path: (path.count("/"), path))

    def _content(self, path: str) -> bytes | None:
        contents = self._snapshot.contents
        if path not in contents:
            self._fetch(path)
        text = contents[path]
        return None if text is None else text.encode(_ANY_BYTE)

    def _fetch(self, wanted: str) -> None:
        """Read a file from git, and with it the other loop files, which would be asked for next."""
        from loopstate.system.git import file_and_others_at

        contents = self._snapshot.contents
        unread = [path for path in self.paths if path not in contents and path != wanted]
        others = [path for path in unread if path.lower() != LOG_FILE]
        for path, data in file_and_others_at(self._site.root, self.commit, wanted, others).items():
            contents[path] = None if data is None else data[:READ_AT_MOST].decode(_ANY_BYTE)
        self.cache.save("snapshot", self.commit, self._snapshot)

    def exists(self, path: str) -> bool:
        return self._content(path) is not None
