"""`when: new-commits` and `{changed: […]}`: a fingerprint of main's files, here and on the remote.

It is of content, and so needs no history: a shallow clone gives the same one.
"""

from __future__ import annotations

import os
from functools import cached_property

from loopstate import globs
from loopstate.model.candidates import Candidate, CannotTell
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Mark
from loopstate.model.names import ARCHIVE_FOLDER, STATE_FILE
from loopstate.read.cache import digest
from loopstate.read.main_branch import main_tip
from loopstate.repository import clone
from loopstate.repository.files import Repository
from loopstate.store.ledger_ref import FETCH_OPTIONS, unattended_git
from loopstate.system import merged
from loopstate.system.git import commit_of, complaint, git, git_text, has_remote

TIME_LIMIT = 30  # seconds, for each call to the remote
_COPY = "refs/loopstate-seen/main-branch"  # moving `origin/main` would disarm --force-with-lease
_MAX_COMPARED = 200  # commits


class Main:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._root = repo.site.root
        self._trouble = ""  # so that a silent remote is not waited for once for each loop

    def candidate(self, paths: list[str], marks: dict[str, Mark]) -> Candidate:
        """Make the candidate that stands for main's files under some paths.

        With no paths, all of main counts.
        """
        key = f"main {digest(repr(sorted(paths)))[:8]}"
        if self._trouble:
            raise CannotTell(self._trouble)
        try:
            tips = self._tips
            contents = {self._content(tip, paths) for tip in tips}
            if len(contents) > 1:  # a side that has added nothing is only behind the other
                fork = git_text(self._root, "merge-base", *tips, check=False)
                contents -= {fork and self._content(fork, paths)}
            fingerprint = " ".join(sorted(contents))
            mark = marks.get(key, Mark())
            is_echo = fingerprint != mark.fingerprint and self._is_all_its_own(mark, paths)
        except (LoopstateError, OSError) as error:
            self._repo.warn(str(error))  # for the terminal alone, since it holds git's output
            self._trouble = "main cannot be read, here or on the remote"
            raise CannotTell(self._trouble) from None
        return Candidate(key, fingerprint, commits=tips, is_echo=is_echo)

    def has_untested_fix(self, commits: list[str], failed_on: list[str]) -> bool:
        """Say whether main has a run's commits, and each failure of its CI is from before them."""
        if not commits or not failed_on:
            return False
        top, fix = self._repo.site.root_top, commits[-1]
        try:
            clone.fetch_history(self._repo)
            tips = self._tips
            if not all(commit_of(top, each) for each in (fix, *failed_on)):
                return False
            return merged.is_in_any(top, fix, tips) and not merged.is_in_any(top, fix, failed_on)
        except (CannotTell, LoopstateError, OSError):
            return False  # so the failures count

    @cached_property
    def _tips(self) -> list[str]:
        site, policy = self._repo.site, self._repo.policy
        if not site.git_dir:
            raise CannotTell("this is no git repository, so it has no main branch")
        local = main_tip(site, policy)
        names = [local.name] if local else sorted(policy.main_names)
        tips = [local.commit if local else "", self._remote_tip(names)]
        if not any(tips):
            raise CannotTell("there is no main branch; name it as `main_branch` in LOOP.md")
        return [tip for tip in dict.fromkeys(tips) if tip]

    def _remote_tip(self, names: list[str]) -> str:
        """Find the remote's main commit, and fetch it if need be.

        It is "" if there is no remote, or the remote has no main.
        """
        if not has_remote(self._root, self._repo.policy):
            return ""
        remote = self._repo.policy.remote
        refs = [f"refs/heads/{name}" for name in names]
        listed = unattended_git(self._root, "ls-remote", "--", remote, *refs, timeout=TIME_LIMIT)
        if listed.returncode:
            raise LoopstateError(f"git failed: {complaint(listed)}")
        for row in os.fsdecode(listed.stdout).splitlines():
            tip, _, ref = row.partition("\t")
            if ref in refs:
                return commit_of(self._root, tip) or self._fetched(remote, ref, tip)
        return ""

    def _fetched(self, remote: str, ref: str, tip: str) -> str:
        arguments = ("fetch", *FETCH_OPTIONS, "--", remote, f"+{ref}:{_COPY}")
        result = unattended_git(self._root, *arguments, timeout=TIME_LIMIT)
        # Another call may have been fetching the same commit, and have taken the ref's lock.
        if not commit_of(self._root, tip):
            raise LoopstateError(f"git failed: {complaint(result)}")
        return tip

    def _content(self, commit: str, paths: list[str]) -> str:
        cache = self._repo.reader.cache
        name = f"content of main {paths}"
        key = repr(sorted(self._own_files))
        known: dict[str, str] = cache.load(name, key) or {}
        if commit not in known:
            listing = git(self._root, "ls-tree", "-r", "-z", "--full-tree", commit).stdout
            rows = os.fsdecode(listing).split("\0")
            counted = [row for row in rows if self._counts(row.partition("\t")[2], paths)]
            known = dict(list(known.items())[-3:]) | {commit: digest("\0".join(counted))[:16]}
            cache.save(name, key, known)
        return known[commit]

    def _counts(self, path: str, paths: list[str]) -> bool:
        """Say whether a change to a file is news to a loop that watches these globs.

        `path` starts at the top of the repository, and the globs at the loop files' folder.
        """
        prefix = self._repo.site.prefix
        if prefix and not path.startswith(f"{prefix}/"):
            return bool(path) and not paths
        path = path.removeprefix(f"{prefix}/")
        if not path or self._is_the_loops_own(path):
            return False
        return not paths or any(globs.covers(glob, path) for glob in paths)

    def _is_all_its_own(self, mark: Mark, paths: list[str]) -> bool:
        """Say whether only the last run's commits have changed those paths since it began."""
        if not mark.own_commits:
            return False
        clone.fetch_history(self._repo)
        limit = f"--max-count={_MAX_COMPARED}"
        span = (*self._tips, "--not", *mark.commits, "--")
        new = git_text(self._root, "rev-list", "--no-merges", limit, *span, check=False).split()
        others = [commit for commit in new if commit not in mark.own_commits]
        if len(new) in (len(others), _MAX_COMPARED):
            return False
        options = ("--stdin", "-r", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
        request = "".join(f"{commit}\n" for commit in others).encode()
        changes = git(self._root, "diff-tree", *options, "--ignore-submodules=none", input=request)
        touched = os.fsdecode(changes.stdout)
        return not any(self._counts(path, paths) for path in touched.split("\0"))

    def _is_the_loops_own(self, path: str) -> bool:
        """Say whether a path is the log or a state file, which runs change all the time."""
        folded = path.lower()
        if folded in self._own_files or path.startswith(f"{ARCHIVE_FOLDER}/"):
            return True
        if "/" in path:  # there, a name such as `redux-state.md` is more often a page
            return path.endswith(f"/{STATE_FILE}") or folded.endswith("/loop-state.md")
        return folded.endswith(("-state.md", "_state.md"))

    @cached_property
    def _own_files(self) -> set[str]:
        return {name.lower() for name in self._repo.policy.own_files}
