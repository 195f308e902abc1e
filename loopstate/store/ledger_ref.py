"""The shared ledger's ref: fetch it, and move it by compare-and-swap.

Nothing here uses the index, the worktree or a hook.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import time

from loopstate.model.clock import DAY
from loopstate.model.errors import LoopstateError
from loopstate.model.site import Site
from loopstate.model.wording import redact
from loopstate.store import clock_skew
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
    # We can prune our objects only while they are loose. A large ledger's first fetch is a pack.
    *("-c", "fetch.unpackLimit=5000"),
    *("-c", "fastimport.unpackLimit=5000"),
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
# git prunes an unreachable object by its file's time. Only those that we have done with are so old.
_LONG_AGO, _PRUNE_BEFORE = 10 * DAY, "1971-01-01"


def unattended_git(
    folder: str, *args: str, timeout: float, env: dict[str, str] | None = None
) -> Completed:
    """Run git against a remote, with no prompt, no hook and no housekeeping."""
    env = _NO_PROMPTS | (env or {})
    return git(folder, *_SETTINGS, *args, check=False, timeout=timeout, env=env)


class LedgerRef:
    def __init__(self, site: Site, remote: str, ref: str, is_new_here: bool) -> None:
        """Prepare to reach a ledger's ref.

        `is_new_here` says that this clone comes from another shared ledger, whose copy it may hold.
        """
        self.folder = site.root
        self._git_dir = site.git_dir or ""
        self._remote = remote
        self._ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
        self._is_new_here = is_new_here
        self._push_url = ""  # to read from too, once the usual address has proved to lag
        self._headers = b""  # of the last fetch, as git prints them
        self._timeout = git_timeout()
        self.name = f"{self._ref} on {redact(remote)}"
        # This clone's copy. With it, a fetch brings only what is new.
        self.copy = "refs/loopstate-seen/" + self._ref.removeprefix("refs/")
        self.last_look = clock_skew.LastLook(site.state_dir, self.name)

    def git(self, *args: str, input: bytes = b"", check: bool = True) -> Completed:
        return git(self.folder, *_SETTINGS, *args, input=input, check=check)

    def _remote_git(self, *args: str) -> Completed:
        return unattended_git(self.folder, *args, timeout=self._timeout)

    def fetch(self) -> str | None:
        """Fetch the ref, and return its commit, or None if no ledger has been made there yet."""
        # A ref of this process's own: a shared one could be moved, or left locked, by another.
        own = f"{self.copy}-{os.urandom(6).hex()}"
        # Asked first, since another process may make both the ref and the copy meanwhile.
        copied = refs.commit_at(self._git_dir, self.copy)
        asked_at = time.time()
        result = self._fetch_into(own)
        if _NO_SUCH_REF in complaint(result) and self._turn_to_push_url():
            second_try = self._fetch_into(own)
            if not second_try.returncode:
                result = second_try
        if result.returncode:
            why = complaint(result)
            if _NO_SUCH_REF not in why:
                raise Unreachable(f"cannot reach the ledger ({self.name}): {why}")
            clock_skew.require_hosts_time(self._headers, asked_at)
            self._require_never_made(had_copy=bool(copied) and not self._is_new_here)
            return None
        tip = self.git("rev-parse", own).stdout.decode().strip()
        commands = f"update {self.copy} {tip}\ndelete {own}\n"
        if self.git("update-ref", "--stdin", input=commands.encode(), check=False).returncode:
            self.git("update-ref", "-d", own, check=False)
        clock_skew.require_hosts_time(self._headers, asked_at)
        self.last_look.fetched(tip, asked_at, self._date_of)
        if copied and copied != tip:
            self._drop_history(copied, tip)
        return tip

    def _date_of(self, commit: str) -> float:
        return float(self.git("rev-list", "-1", "--timestamp", commit).stdout.split()[0])

    def _drop_history(self, old: str, new: str) -> None:
        """Give up the objects that only an old history has, and delete those given up before.

        So another process can still read the old one. Without this, git would keep them all for
        two weeks, and warn a person of them at each commit.
        """
        names = self._objects(old, new)
        if names:
            self._remote_git("prune", f"--expire={_PRUNE_BEFORE}")  # for its time limit
            self._give_up(names)

    def _objects(self, commit: str, without: str | None) -> list[str]:
        others = [f"^{without}"] if without else []
        listed = self.git(
            "rev-list", "--objects", "--no-object-names", commit, *others, check=False
        )
        return listed.stdout.decode().split()

    def _give_up(self, names: list[str]) -> None:
        for name in names:
            with contextlib.suppress(OSError):  # it is in a pack, or is another user's
                os.utime(f"{self._git_dir}/objects/{name[:2]}/{name[2:]}", (_LONG_AGO, _LONG_AGO))

    def _fetch_into(self, own: str) -> Completed:
        # Without --no-filter, a partial clone would fetch each record by itself, when it is read.
        fetch = ("fetch", *FETCH_OPTIONS, "--no-filter", "--")
        arguments = [*fetch, self._remote]
        if self._push_url:
            # git rewrites an address only once, so an alias keeps the user's `insteadOf` off it.
            alias = "loopstate-push-url:"
            arguments = ["-c", f"url.{self._push_url}.insteadOf={alias}", *fetch, alias]
        arguments.append(f"+{self._ref}:{own}")
        result = unattended_git(
            self.folder, *arguments, timeout=self._timeout, env=clock_skew.SHOW_HEADERS
        )
        self._headers, result.stderr = result.stderr, clock_skew.without_headers(result.stderr)
        return result

    def _turn_to_push_url(self) -> bool:
        """Fetch from the push URL from now on, and return whether that is another address.

        With `pushurl` or `pushInsteadOf`, fetches may go to a mirror that lags or lacks the ref.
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
        pushed_at = time.time()
        result = self._remote_git(
            *settings, "push", *_PUSH_OPTIONS, condition, "--", self._remote, f"{new}:{self._ref}"
        )
        if result.returncode:
            self._turn_to_push_url()
            self._give_up(self._objects(new, without=old))
            return complaint(result)
        self.git("update-ref", self.copy, new, check=False)
        self.last_look.note(new, pushed_at)
        if old:
            self._drop_history(old, new)
        return None

    def _require_never_made(self, had_copy: bool) -> None:
        """Refuse to go on if the remote once had the ledger that it now lacks.

        A new, empty ledger would hand out what the lost one's holders still have.
        """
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
