"""Lend a run's worktree the loop's newest notes, and take back what the run wrote there.

They are no part of its fix, so they are taken out again if the run has committed them.
"""

from __future__ import annotations

import os
import re
import tempfile
import time
from functools import partial

from loopstate.guard import history
from loopstate.guard.git_changes import trunks
from loopstate.model.errors import LoopstateError
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.model.worktree import Worktree
from loopstate.read.sources import READ_AT_MOST
from loopstate.repository import commit, notes
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system import files, trees
from loopstate.system.git import NO_HOOKS, commit_of, file_at, git, git_text, identity
from loopstate.work import project_hooks, worktrees

_MAX_SIZE = 1 << 20  # bytes; a larger state file would stop the gate
_GIT = (*NO_HOOKS, "--literal-pathspecs")
_UNSTAGE = (*_GIT, "reset", "-q", "--no-refresh", "--")  # a refresh looks at every file
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9._-]+")  # in a pattern of git's attributes


class _Lent(Record):
    data: bytes
    entry: str  # the index's, with the times at which git last wrote the file


class RunNotes:
    def __init__(self, repo: Repository, loop: Loop, tree: Worktree) -> None:
        self._repo = repo
        self._tree = tree
        self._folder = repo.site.folder_in(tree.path)
        self._names = [name for name in notes.names_for(repo, [loop]) if self._is_plain(name)]
        self._lent: dict[str, _Lent] = {}
        self._is_an_agents = not loop.command
        self._moves_before = 0
        self.were_edited = False

    def _is_plain(self, name: str) -> bool:
        """Tell whether no link leads the file's path elsewhere."""
        path = f"{self._folder}/{name}"
        return files.real_path(path) == path and not os.path.isdir(path)

    def lend(self) -> None:
        def newest(transaction: Transaction) -> dict[str, bytes]:
            transaction.spares_checkout = True
            return {name: notes.take_in(repo, transaction, name) for name in self._names}

        repo = self._repo.fresh()
        lent = commit.update(repo, newest)
        for name, data in lent.items():
            path = f"{self._folder}/{name}"
            if data or os.path.exists(path):
                files.make_folder(os.path.dirname(path), inside=self._tree.path)
                files.overwrite(path, data)
        self._hide(self._tracked(self._names))
        self._lent = {name: _Lent(data, self._entry(name)) for name, data in lent.items()}
        self._moves_before = self._moves()

    def _hide(self, names: list[str]) -> None:
        """Have git take tracked files for the committed ones, so that the run starts clean.

        `git add` records their sizes and times through a filter that gives the committed content.
        An agent's edits stay unseen too. A script's do not, since it may expect to commit them.
        """
        if not names:
            return
        a_moment_ago = time.time() - 2  # git compares the content of a file as new as the index
        with tempfile.NamedTemporaryFile("w") as attributes:
            for name in names:
                os.utime(f"{self._folder}/{name}", (a_moment_ago, a_moment_ago))
                # With `*`, git would start the filter for each file that it has just checked out.
                pattern = _NOT_PLAIN.sub("*", os.path.basename(name))
                print(pattern, "filter=committed", file=attributes, flush=True)
            settings = ["-c", f"core.attributesFile={attributes.name}"]
            settings += ["-c", "filter.committed.clean=git cat-file blob HEAD:%f"]
            git(self._folder, *settings, *_GIT, "add", "--", *names)
        git(self._folder, *_UNSTAGE, *names)  # in case the project has a filter too
        if self._is_an_agents:
            git(self._folder, *_GIT, "update-index", "--assume-unchanged", "--", *names)

    def _tracked(self, names: list[str]) -> list[str]:
        listed = trees.fields(git(self._folder, *_GIT, "ls-files", "-z", "--", *names).stdout)
        return [name for name in names if name in listed]

    def _entry(self, name: str) -> str:
        return git_text(self._folder, *_GIT, "ls-files", "--stage", "--debug", "--", name)

    def take_back(self) -> None:
        """Give the ledger the run's edits, and leave the worktree with its fix alone."""
        edits = {name: self._edit_of(name) for name in self._lent if self._is_plain(name)}

        def carry(transaction: Transaction) -> None:
            transaction.spares_checkout = True
            for name, (before, after) in edits.items():
                if before != after:
                    notes.add(repo, transaction, name, before, after)

        repo = self._repo.fresh()
        self.were_edited = any(before != after for before, after in edits.values())
        if repo.site.tried:
            self._keep_apart({name: new for name, (old, new) in edits.items() if new != old})
        elif self.were_edited:
            commit.update(repo, carry, finishing=self._tree.lease)
        leave_out(repo, self._tree)
        self._restore([*edits, repo.log.name])  # the log has our own line for the run

    def _keep_apart(self, edited: dict[str, bytes]) -> None:
        """Put a try's notes where its person can read them, and no run will."""
        for name, data in edited.items():
            path = f"{tried_notes(self._repo.site, self._tree.loop)}/{name}"
            files.make_folder(os.path.dirname(path), inside=self._repo.site.root)
            files.overwrite(path, data)

    def _edit_of(self, name: str) -> tuple[bytes, bytes]:
        """Give the version of a file that the run started from, and the one that it left."""
        lent = self._lent[name]
        after = files.read_bytes(f"{self._folder}/{name}", READ_AT_MOST)
        if after is None:
            return lent.data, lent.data
        if len(after) > _MAX_SIZE:
            raise LoopstateError(f"its {name} has over 1 MiB")
        if not lent.entry or self._entry(name) == lent.entry:
            return lent.data, after
        gits = self._as_git_wrote_it(name)
        is_only_staged = (
            file_at(self._folder, "", name) != gits and self._moves() == self._moves_before
        )
        return lent.data if is_only_staged else gits, after

    def _moves(self) -> int:
        """Count the resets, stashes, switches and the like in the worktree's reflog."""
        entries = git_text(self._folder, "rev-list", "--walk-reflogs", "HEAD", check=False).split()
        return len(entries) - len(history.made_in(self._tree.path))

    def _as_git_wrote_it(self, name: str) -> bytes:
        """Find the version that a reset, a stash or a switch has put in the file's place."""
        made = set(history.made_in(self._tree.path))
        commits = git_text(self._folder, "rev-list", "--first-parent", f"-{len(made) + 1}", "HEAD")
        start = next((each for each in commits.split() if each not in made), self._tree.base)
        return file_at(self._folder, start, name) or b""

    def _restore(self, names: list[str]) -> None:
        names = [name for name in names if self._is_plain(name)]
        if not names:
            return
        git(self._folder, *_UNSTAGE, *names, check=False)
        for name in names:
            files.remove(f"{self._folder}/{name}")
        tracked = self._tracked(names)
        git(self._folder, *_GIT, "update-index", "--no-assume-unchanged", "--", *tracked)
        git(self._folder, *_GIT, "checkout-index", "--force", "--index", "--", *tracked)


def tried_notes(site: Site, loop: str) -> str:
    """Name the folder that has the notes which a loop's latest try wrote."""
    return f"{worktrees.home(site).parent}/tries/{loop}"


def leave_out(repo: Repository, tree: Worktree) -> None:
    """Take the notes and the log back out of a run's branch, if it has committed them."""
    folder = repo.site.folder_in(tree.path)
    ref = f"refs/heads/{tree.branch}"
    tip = commit_of(repo.site.root, ref)
    loop = repo.policy.loops.get(tree.loop)
    if not loop or tip in ("", tree.base) or not os.path.isdir(folder):
        return
    names = [*notes.names_for(repo, [loop]), repo.log.name]
    mains = trunks(tree.path, repo.policy.main_names)
    fork = git_text(folder, "merge-base", tip, tree.base, *mains, check=False)
    if not fork or not git_text(folder, *_GIT, "diff-tree", "-r", fork, tip, "--", *names):
        return
    with tempfile.TemporaryDirectory() as scratch:
        in_own_index = partial(git, folder, *_GIT, env={"GIT_INDEX_FILE": f"{scratch}/index"})
        in_own_index("read-tree", tip)
        in_own_index("reset", "-q", "--no-refresh", fork, "--", *names)
        files_left = in_own_index("write-tree").stdout.decode().strip()
    new_tip = fork
    if files_left != git_text(folder, "rev-parse", f"{fork}^{{tree}}"):
        signing = "-S" if project_hooks.signs_commits(folder) else "--no-gpg-sign"
        make = (*identity(folder), "commit-tree", "-p", tip, signing, files_left)
        message = b"Leave the loop's notes out\n"
        made = git(folder, *make, input=message, timeout=project_hooks.SIGNING_TIMEOUT)
        new_tip = made.stdout.decode().strip()
    git(folder, *NO_HOOKS, "update-ref", "-m", "loopstate", ref, new_tip, tip)
    git(folder, *_UNSTAGE, *names)
