"""Tell a person, once, that the daemon starts no loop for a cause that no inbox can hold."""

from __future__ import annotations

import contextlib
import os
import traceback

from loopstate.inbox import channels
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.wording import redact
from loopstate.read.site import find_site
from loopstate.repository.files import Repository
from loopstate.system import files


class LastWord:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo  # as it last was in order, for its `notify` line
        self._root = os.open(repo.site.root, os.O_RDONLY)  # which follows the folder if it moves
        self._told: set[str] = set()

    def close(self) -> None:
        os.close(self._root)

    def is_deleted(self) -> bool:
        """Say whether the root is gone for good, and not merely moved."""
        return not os.path.isdir(self._repo.site.root) and self._where_it_is() is None

    def _where_it_is(self) -> str | None:
        try:
            os.getcwd()
        except OSError:  # Apprise does not load in a folder that has been deleted
            os.chdir(os.sep)
        try:
            with contextlib.chdir(self._root):
                return os.getcwd()
        except OSError:
            return None

    def all_is_well(self, repo: Repository) -> None:
        self._repo = repo
        self._told.discard("moved")

    def of_move(self) -> str:
        """Tell a person that the root has been moved or deleted.

        Like the other `of_` methods, it returns the trouble in words.
        """
        trouble = f"{self._repo.site.root} has been moved or deleted"
        repo = self._repo
        moved_to = self._where_it_is()
        if moved_to:
            with contextlib.suppress(LoopstateError, OSError):
                repo = Repository(find_site(moved_to), repo.clock)  # `notify` may be a script there
        self._tell("moved", trouble, "Move it back, or schedule it where it is now.", repo)
        return trouble

    def of_broken_package(self) -> str:
        trouble = "loopstate has been removed, or replaced by a package that does not load"
        self._tell(
            "replaced", trouble, "Install it again. The daemon then starts anew.", self._repo
        )
        return trouble

    def of_crash(self, error: Exception) -> str:
        trouble = crash_in_words(self._repo, error)
        self._tell(trouble, trouble, "Restart the daemon, and report the fault.", self._repo)
        return trouble

    def _tell(self, key: str, trouble: str, step: str, repo: Repository) -> None:
        """Notify a person of a trouble, once.

        One that could not be sent is tried again at the next call.
        """
        notice = Notice(ItemKind.DAEMON, key, f"The daemon starts no loop: {trouble}.", step)
        with contextlib.suppress(Exception):  # whatever is broken may break this too
            if key not in self._told and not channels.send_unrecorded(repo, notice):
                self._told.add(key)


def crash_in_words(repo: Repository, error: Exception) -> str:
    path = keep_traceback(repo, error)
    return f"loopstate itself failed, with {type(error).__name__} (the traceback is in {path})"


def keep_traceback(repo: Repository, error: Exception) -> str:
    """Write it in the place of the last one, and return the file's path."""
    path = f"{repo.site.state_dir}/traceback.txt"
    text = redact("".join(traceback.format_exception(error)))
    with contextlib.suppress(LoopstateError, OSError):
        files.make_private_folder(repo.site.state_dir)
        files.replace(path, text.encode(errors="replace"))
    return path
