"""The shared ledger's ref: fetch it, and move it by compare-and-swap.

Nothing here uses the index, the worktree or a hook.
"""

from __future__ import annotations

import os
import shlex

from loopstate.model.errors import LoopstateError
from loopstate.model.site import Site
from loopstate.model.wording import redact
from loopstate.store.records import Unreachable
from loopstate.system import refs
from loopstate.system.git import NO_HOOKS, Completed, complaint, git

_SETTINGS = (
    *NO_HOOKS,
    *("-c", "gc.auto=0"),
    *("-c", "maintenance.auto=false"),
    *("-c", "credential.interactive=false"),
)
_FETCH_OPTIONS = (
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-prune",
    "--refmap=",
)
_PUSH_OPTIONS = (
    "--porcelain",
    "--no-verify",
    "--no-signed",
    "--no-follow-tags",
    "--recurse-submodules=no",
)
_NO_PROMPTS = {"SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_USUAL_TIMEOUT = 15


class LedgerRef:
    def __init__(self, site: Site, remote: str, ref: str, is_new_here: bool) -> None:
        """`is_new_here`: this clone comes from another shared ledger, whose copy it may hold."""
        self.folder = site.root
        self._git_dir = site.git_dir or ""
        self._remote = remote
        self._ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
        self._is_new_here = is_new_here
        self._timeout = git_timeout()
        self.name = f"{self._ref} on {redact(remote)}"
        # This clone's copy. With it, a fetch brings only what is new.
        self.copy = "refs/loopstate-seen/" + self._ref.removeprefix("refs/")

    def git(self, *args: str, input: bytes = b"", check: bool = True) -> Completed:
        return git(self.folder, *_SETTINGS, *args, input=input, check=check)

    def _remote_git(self, *args: str) -> Completed:
        return git(
            self.folder, *_SETTINGS, *args, check=False, timeout=self._timeout, env=_NO_PROMPTS
        )

    def fetch(self) -> str | None:
        """The remote's commit, or None if no ledger has been made there yet."""
        # A ref of this process's own: a shared one could be moved, or left locked, by another.
        own = f"{self.copy}-{os.urandom(6).hex()}"
        had_copy = self._has_copy()  # asked first, since another process may make both meanwhile
        result = self._remote_git(
            "fetch", *_FETCH_OPTIONS, "--", self._remote, f"+{self._ref}:{own}"
        )
        if result.returncode:
            why = complaint(result)
            if "couldn't find remote ref" not in why:
                raise Unreachable(f"cannot reach the ledger ({self.name}): {why}")
            self._require_never_made(had_copy)
            return None
        tip = self.git("rev-parse", own).stdout.decode().strip()
        commands = f"update {self.copy} {tip}\ndelete {own}\n"
        if self.git("update-ref", "--stdin", input=commands.encode(), check=False).returncode:
            self.git("update-ref", "-d", own, check=False)
        return tip

    def swap(self, old: str | None, new: str) -> str | None:
        """Move the ref if it is still at `old`. Returns git's complaint if that fails."""
        condition = f"--force-with-lease={self._ref}:{old or ''}"
        result = self._remote_git(
            "push", *_PUSH_OPTIONS, condition, "--", self._remote, f"{new}:{self._ref}"
        )
        if result.returncode:
            return complaint(result)
        self.git("update-ref", self.copy, new, check=False)
        return None

    def _has_copy(self) -> bool:
        return not self._is_new_here and refs.commit_at(self._git_dir, self.copy) is not None

    def _require_never_made(self, had_copy: bool) -> None:
        """A new, empty ledger would hand out what the lost one's holders still have."""
        remote = shlex.quote(redact(self._remote))
        restore = f"git push {remote} {self.copy}:{self._ref}"
        forget = []
        if had_copy:
            forget.append(f"git update-ref -d {self.copy}")
        # `git push --mirror` deletes the ledger's ref, but leaves its own clone's copy there.
        if self._remote_git("ls-remote", "--", self._remote, self.copy).stdout:
            forget.append(f"git push {remote} :{self.copy}")
            if not had_copy:
                restore = f"git fetch {remote} {self.copy}:{self.copy} && {restore}"
        if forget:
            raise Unreachable(
                f"the ledger ({self.name}) is gone, as after a `git push --mirror`.\n"
                f"To restore it, run this in the clone that wrote last: {restore}\n"
                f"To start a new one: {' && '.join(forget)}"
            )


def git_timeout() -> float:
    text = os.environ.get("LOOPSTATE_GIT_TIMEOUT")
    if not text:
        return _USUAL_TIMEOUT
    try:
        if 0 < float(text) < 1e6:
            return float(text)
    except ValueError:
        pass
    raise LoopstateError(f"LOOPSTATE_GIT_TIMEOUT is {text!r}. Give it in seconds, such as 30.")
