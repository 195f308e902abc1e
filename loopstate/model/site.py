"""Where a repository's loop files, work and ledger are."""

from __future__ import annotations

from loopstate.model.record import Record

PROGRAM_FOLDER = "loopstate/bin"  # in git's own folder


class Site(Record):
    root: str  # the state files and the log: the main worktree's, unless --root says otherwise
    here: str  # the same folder in the caller's own worktree
    state_dir: str
    top: str | None = None  # the caller's worktree; None outside git
    git_dir: str | None = None  # git's common directory
    prefix: str = ""  # from the top of a worktree to the root
    main_top: str | None = None  # the main worktree; None in a bare repository
    as_written: bool = False  # the root's own policy counts, whichever branch it is on
    tried: str = ""  # within `run --try`: the folder whose working files have the loop's settings

    @property
    def root_top(self) -> str:
        """The worktree that holds the root."""
        return self.root.removesuffix("/" + self.prefix) if self.prefix else self.root

    @property
    def program_folder(self) -> str:
        """The folder with a `loopstate` that `init` wrote, for hooks whose PATH has none."""
        return f"{self.git_dir}/{PROGRAM_FOLDER}"

    @property
    def main_copy(self) -> str:
        """A worktree of main, for our commands while the root has other files."""
        return f"{self.state_dir}/main-files"

    def try_file(self, lease: int | str) -> str:
        """Name the file that gives the commands of a try its `tried` folder."""
        return f"{self.state_dir}/try-{lease}"

    def folder_in(self, worktree: str) -> str:
        """Return the root's counterpart in another worktree."""
        return f"{worktree}/{self.prefix}".rstrip("/")

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"


class Unrest(Record):
    """Why a checkout is not free for a loop. A field is empty if it is no reason."""

    checkout: str  # its id
    operation: str = ""  # such as "a merge"
    branch: str = ""  # that it has in place of main
    edited: list[str] = []  # tracked files with a person's uncommitted edits
