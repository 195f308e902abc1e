"""The shared ledger's ref: fetch it, and move it by compare-and-swap.

Nothing here uses the index, the worktree or a hook.
"""

from __future__ import annotations

import os
import re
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
    *("-c", "core.ignoreCase=false"),  # or fast-import makes one record of `Key` and `key`
    *("-c", "fetch.writeCommitGraph=false"),
    *("-c", "push.pushOption="),  # a host that takes none refuses the push
)
FETCH_OPTIONS = (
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
_NO_SUCH_REF = "couldn't find remote ref"


def unattended_git(folder: str, *args: str, timeout: float) -> Completed:
    """A call to a remote that asks nobody anything, and runs no hook and no housekeeping."""
    return git(folder, *_SETTINGS, *args, check=False, timeout=timeout, env=_NO_PROMPTS)


class LedgerRef:
    def __init__(self, site: Site, remote: str, ref: str, is_new_here: bool) -> None:
        """`is_new_here`: this clone comes from another shared ledger, whose copy it may hold."""
        self.folder = site.root
        self._git_dir = site.git_dir or ""
        self._remote = remote
        self._ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
        self._is_new_here = is_new_here
        self._push_url = ""  # to read from too, once the usual address has proved to lag
        self._timeout = git_timeout()
        self.name = f"{self._ref} on {redact(remote)}"
        # This clone's copy. With it, a fetch brings only what is new.
        self.copy = "refs/loopstate-seen/" + self._ref.removeprefix("refs/")

    def git(self, *args: str, input: bytes = b"", check: bool = True) -> Completed:
        return git(self.folder, *_SETTINGS, *args, input=input, check=check)

    def _remote_git(self, *args: str) -> Completed:
        return unattended_git(self.folder, *args, timeout=self._timeout)

    def fetch(self) -> str | None:
        """The remote's commit, or None if no ledger has been made there yet."""
        # A ref of this process's own: a shared one could be moved, or left locked, by another.
        own = f"{self.copy}-{os.urandom(6).hex()}"
        had_copy = self._has_copy()  # asked first, since another process may make both meanwhile
        result = self._fetch_into(own)
        if _NO_SUCH_REF in complaint(result) and self._turn_to_push_url():
            second_try = self._fetch_into(own)
            if not second_try.returncode:
                result = second_try
        if result.returncode:
            why = complaint(result)
            if _NO_SUCH_REF not in why:
                raise Unreachable(f"cannot reach the ledger ({self.name}): {why}")
            self._require_never_made(had_copy)
            return None
        tip = self.git("rev-parse", own).stdout.decode().strip()
        commands = f"update {self.copy} {tip}\ndelete {own}\n"
        if self.git("update-ref", "--stdin", input=commands.encode(), check=False).returncode:
            self.git("update-ref", "-d", own, check=False)
        return tip

    def _fetch_into(self, own: str) -> Completed:
        # Without --no-filter, a partial clone would fetch each record by itself, when it is read.
        fetch = ("fetch", *FETCH_OPTIONS, "--no-filter", "--")
        refspec = f"+{self._ref}:{own}"
        if not self._push_url:
            return self._remote_git(*fetch, self._remote, refspec)
        # git rewrites an address only once, so an alias keeps the user's `insteadOf` off it.
        alias = "loopstate-push-url:"
        setting = f"url.{self._push_url}.insteadOf={alias}"
        return self._remote_git("-c", setting, *fetch, alias, refspec)

    def _turn_to_push_url(self) -> bool:
        """With `pushurl` or `pushInsteadOf`, fetches may go to a mirror that lags or lacks the ref.

        Returns whether that gives another address to read from.
        """
        if self._push_url:
            return False
        urls = []
        for side in ("--no-push", "--push"):
            found = self.git("remote", "get-url", side, "--", self._remote, check=False)
            urls.append(os.fsdecode(found.stdout).strip())
        fetch_url, push_url = urls
        if push_url != fetch_url:
            self._push_url = push_url
        return bool(self._push_url)

    def swap(self, old: str | None, new: str) -> str | None:
        """Move the ref if it is still at `old`. Returns git's complaint if that fails."""
        condition = f"--force-with-lease={self._ref}:{old or ''}"
        settings = []
        if re.fullmatch(r"[\w.-]+", self._remote):  # git pushes no single ref to a mirror
            settings = ["-c", f"remote.{self._remote}.mirror=false"]
        result = self._remote_git(
            *settings, "push", *_PUSH_OPTIONS, condition, "--", self._remote, f"{new}:{self._ref}"
        )
        if result.returncode:
            self._turn_to_push_url()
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
