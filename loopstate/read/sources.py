"""Where the loop files' bytes come from."""

from __future__ import annotations

import os

from loopstate.model.places import Place, Problem
from loopstate.model.site import Site
from loopstate.read.cache import Cache
from loopstate.read.discover import loop_files

READ_AT_MOST = (1 << 20) + (1 << 16)  # a little past the size limit, so that it is noticed


class Source:
    """One version of a set of loop files. Paths are from the root."""

    def __init__(self, cache: Cache, paths: list[str]) -> None:
        self.cache = cache  # for what is parsed from these files
        self.paths = paths  # of the live loop files, with the shallowest first
        self.problems: list[Problem] = []  # the files that would not open

    def read(self, path: str) -> bytes | None:
        """Any file's content, or None if it is absent or will not open."""
        raise NotImplementedError

    def exists(self, path: str) -> bool:
        raise NotImplementedError


class WorkingFiles(Source):
    def __init__(self, site: Site, cache: Cache) -> None:
        paths, self.folders = loop_files(site, cache)
        super().__init__(cache, paths)
        self._site = site

    def read(self, path: str) -> bytes | None:
        try:
            with open(self._site.path(path), "rb", opener=_without_blocking) as file:
                size = os.fstat(file.fileno()).st_size + 4096  # it may be growing
                return file.read(min(size, READ_AT_MOST)) or b""
        except OSError as error:
            if os.path.lexists(self._site.path(path)):
                message = f"cannot read it: {error.strerror}; check the file and its permissions"
                self.problems.append(Problem("unreadable-file", Place(path), message, blocks=True))
            return None

    def exists(self, path: str) -> bool:
        return os.path.exists(self._site.path(path))


def _without_blocking(path: str, flags: int) -> int:
    """So that a named pipe cannot hang the gate."""
    return os.open(path, flags | os.O_NONBLOCK)
