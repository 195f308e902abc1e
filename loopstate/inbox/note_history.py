"""What git knows of a state file, for the notes that come and go in it."""

from __future__ import annotations

from functools import cached_property

from loopstate.inbox.note_file import NoteFile
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import Item
from loopstate.model.site import Site
from loopstate.read.site import own_git_dir
from loopstate.system import files, refs


class NoteHistory:
    """If git cannot answer, the file has no history: a decision must not fail for that."""

    def __init__(self, site: Site, path: str, working: NoteFile) -> None:
        self._site = site
        self._path = path
        self._working = working
        self._versions: dict[str, NoteFile] = {}  # by revision

    def has_undone(self, item: Item) -> bool:
        """Whether a reset, a stash or a checkout has taken a line that no commit removed."""
        if not self._site.git_dir:
            return False
        index = f"{own_git_dir(self._site.root_top)}/index"  # git writes it after the files
        is_edited_since = files.changed_at(self._site.path(self._path)) > files.changed_at(index)
        if is_edited_since or not self._is_as_committed():
            return False
        return self._working.has(item) or not self._at(f"{self.last_commit}^").has(item)

    def is_back_at(self, commit: str) -> bool:
        return self._is_as_committed() and self.last_commit == commit

    def has_stashed(self, item: Item) -> bool:
        git_dir = self._site.git_dir
        stash = git_dir and refs.commit_at(git_dir, "refs/stash")
        if not stash:
            return False
        return self._at(stash).has(item) and not self._at(f"{stash}^").has(item)

    @cached_property
    def last_commit(self) -> str:
        """Of those that changed the file, or ""."""
        if not self._site.git_dir:
            return ""
        from loopstate.system.git import git_text

        try:
            return git_text(self._site.root, "rev-list", "-1", "HEAD", "--", self._path)
        except LoopstateError:
            return ""

    def _is_as_committed(self) -> bool:
        return bool(self.last_commit) and self._at("HEAD").lines == self._working.lines

    def _at(self, revision: str) -> NoteFile:
        from loopstate.system.git import file_at

        if revision not in self._versions:
            try:
                data = file_at(self._site.root, revision, self._path)
            except LoopstateError:
                data = None
            self._versions[revision] = NoteFile(data)
        return self._versions[revision]
