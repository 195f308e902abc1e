"""Where the loop files' bytes come from."""

from __future__ import annotations

import os
import posixpath

from loopstate.model.names import CLAIMS_FILE, is_policy_file, is_state_file
from loopstate.model.places import Place, Problem
from loopstate.model.site import Site
from loopstate.read.cache import Cache
from loopstate.read.discover import loop_files
from loopstate.system import claims_file_rule, files, pre_commit
from loopstate.system.debug import trace
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.model.statements import Statement

READ_AT_MOST = (1 << 20) + (1 << 16)  # a little past the size limit, so that it is noticed


class Source:
    """One version of a set of loop files. Paths are from the root."""

    commit = ""  # if the files are a commit's

    def __init__(self, origin: str, cache: Cache, paths: list[str]) -> None:
        self.origin = origin  # a folder or a commit
        self.cache = cache  # for what is parsed from these files
        self.paths = paths  # of the live loop files, with the shallowest first
        self.problems: list[Problem] = []  # met while reading
        self.statements: list[Statement] | None = None  # the policy's, if this call has parsed it
        self._already_read: dict[str, bytes | None] = {}

    def read(self, path: str) -> bytes | None:
        """Read any file, or give None if it is absent or will not open."""
        if path not in self._already_read:  # so that all readers see one version
            data = self._content(path)
            trace("read" if data is not None else "found no", path, "in", self.origin)
            if data and is_state_file(path) and b"loopstate_lease" in data:
                data = self._without_mirrors(path, data)
            self._already_read[path] = data
        return self._already_read[path]

    def _without_mirrors(self, path: str, data: bytes) -> bytes:
        from loopstate.model import format_1

        line = format_1.first_mirror(data)
        if line:
            message = "this lease was written by loopstate 0.1.0, and claims nothing; remove it"
            problem = Problem("old-mirror", Place(path, line), message, fix=format_1.MIRROR_REMOVAL)
            self.problems.append(problem)
        return format_1.with_mirrors_blanked(data)

    def _content(self, path: str) -> bytes | None:
        raise NotImplementedError

    def exists(self, path: str) -> bool:
        raise NotImplementedError


class WorkingFiles(Source):
    def __init__(self, site: Site, cache: Cache) -> None:
        paths, self.folders = loop_files(site, cache)
        if CLAIMS_FILE in paths and claims_file_rule.is_ours(site):
            paths.remove(CLAIMS_FILE)
        super().__init__(site.root, cache, paths)
        self._site = site
        self.set_aside = None  # a patch with edits that are out of the files for the moment
        if (
            site.git_dir
            and not site.as_written
            and pre_commit.is_used_in(site.root_top, site.git_dir)
        ):
            self.set_aside = pre_commit.live_patch(site.root_top)

    def _content(self, path: str) -> bytes | None:
        data = self._on_disk(path)
        if data is None or not self.set_aside:
            return data
        return pre_commit.patched(data, posixpath.join(self._site.prefix, path), self.set_aside)

    def _on_disk(self, path: str) -> bytes | None:
        try:
            with open(self._site.path(path), "rb", opener=files.without_blocking) as file:
                size = os.fstat(file.fileno()).st_size + 4096  # it may be growing
                return file.read(min(size, READ_AT_MOST)) or b""
        except OSError as error:
            if os.path.lexists(self._site.path(path)):
                message = f"cannot read it: {error.strerror}; check the file and its permissions"
                self.problems.append(Problem("unreadable-file", Place(path), message, blocks=True))
            return None

    def exists(self, path: str) -> bool:
        return os.path.exists(self._site.path(path))


class ChangedFiles(Source):
    """Another source's files, with some of them changed, added or (as None) deleted."""

    def __init__(self, before: Source, changes: dict[str, bytes | None], origin: str) -> None:
        live = [path for path in changes if is_state_file(path) or is_policy_file(path)]
        paths = [path for path in before.paths if path not in changes]
        paths += [path for path in live if changes[path] is not None]
        paths.sort(key=lambda path: (path.count("/"), path))
        super().__init__(origin, _ReadOnlyCache(before.cache), paths)
        self._before = before
        self._changes = changes

    def _content(self, path: str) -> bytes | None:
        return self._changes[path] if path in self._changes else self._before.read(path)

    def exists(self, path: str) -> bool:
        if path in self._changes:
            return self._changes[path] is not None
        return self._before.exists(path)


class _ReadOnlyCache(Cache):
    """A cache that serves the unchanged files, and lets no changed one take their place."""

    def __init__(self, cache: Cache) -> None:
        vars(self).update(vars(cache))

    def save(self, name: str, key: str, value: object) -> None:
        pass
