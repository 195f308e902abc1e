"""The shared store: the ledger on a ref of the git remote, changed by compare-and-swap.

Each record is a file in the ref's tree. Nothing here uses the index, the worktree or a hook.
"""

from __future__ import annotations

import os
import random
import subprocess
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from loopstate.model.errors import LoopstateError
from loopstate.model.wording import redact
from loopstate.store.records import Records, Unreachable
from loopstate.system.git import NO_HOOKS, complaint, git, open_git

if TYPE_CHECKING:
    from loopstate.store.records import Value

MAX_HISTORY = 50  # commits; the next one starts the history again
_REMEMBERED = 200  # nonces, by which a writer whose reply was lost finds its commit
_PATIENCE = 90
_CONTENDED = (
    "stale info",
    "cannot lock ref",
    "failed to update ref",
    "failed to lock",
    "fetch first",
    "incorrect old value",
    "reference already exists",
)
_SETTINGS = (
    *NO_HOOKS,
    "-c",
    "gc.auto=0",
    "-c",
    "maintenance.auto=false",
    "-c",
    "credential.interactive=false",
)
_NO_PROMPTS = {"SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}


class GitStore:
    shared, skew = True, 30.0

    def __init__(self, folder: str, remote: str, ref: str) -> None:
        self._folder, self._remote = folder, remote
        self._ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
        self._origin = f"{self._ref} on {redact(remote)}"
        self.name = self._origin
        # Keeps the last state's objects, so that a fetch brings only what is new.
        self._seen = "refs/loopstate-seen/" + self._ref.removeprefix("refs/")
        self._timeout = float(os.environ.get("LOOPSTATE_GIT_TIMEOUT") or 15)

    def read(self, look: Callable[[Records], Value]) -> Value:
        return self._within(self._fetch(), look)[0]

    def update(self, change: Callable[[Records], Value]) -> Value:
        deadline, tip, lost, tries = time.monotonic() + _PATIENCE, self._fetch(), 0, 0
        sent: dict[str, Value] = {}
        while True:
            started, nonce = time.monotonic(), os.urandom(8).hex()
            result, commit = self._within(tip, change, nonce)
            if not commit:
                return result
            sent[nonce] = result
            lease = f"--force-with-lease={self._ref}:{tip or ''}"
            push = self._remote_git(
                "push",
                "--porcelain",
                "--no-verify",
                "--no-signed",
                "--no-follow-tags",
                "--recurse-submodules=no",
                lease,
                "--",
                self._remote,
                f"{commit}:{self._ref}",
            )
            if push.returncode == 0:
                self._git("update-ref", self._seen, commit, check=False)
                return result
            why, tries = complaint(push), tries + 1
            contended = any(sign in why for sign in _CONTENDED)
            if contended:  # back off by what a round costs here, so that racers spread out
                time.sleep(random.uniform(0, (time.monotonic() - started) * min(2**tries, 16)))
            before, tip = tip, self._fetch()
            for landed in sent.keys() & self._within(tip, _commits)[0]["nonces"]:
                return sent[landed]  # a push went through, and only its reply was lost
            lost += tip == before
            if lost > (8 if contended else 1) or time.monotonic() > deadline:
                advice = "If it takes only branches, set `ref: refs/heads/loopstate` in LOOP.md."
                raise Unreachable(
                    f"cannot write the ledger ({self._origin}): "
                    f"{why} {advice * ('rejected' in why)}"
                )

    def _git(self, *args: str, input: bytes = b"", check: bool = True) -> bytes:
        return git(self._folder, *_SETTINGS, *args, input=input, check=check).stdout

    def _remote_git(self, *args: str) -> subprocess.CompletedProcess[bytes]:
        return git(
            self._folder, *_SETTINGS, *args, check=False, timeout=self._timeout, env=_NO_PROMPTS
        )

    def _fetch(self) -> str | None:
        """The remote's commit, or None while the ref does not exist."""
        # A ref of this process's own: a shared one could be moved, or left locked, by another.
        own = f"{self._seen}-{os.urandom(6).hex()}"
        options = (
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-prune",
            "--refmap=",
        )
        result = self._remote_git("fetch", *options, "--", self._remote, f"+{self._ref}:{own}")
        if result.returncode:
            if "couldn't find remote ref" in (why := complaint(result)):
                return None
            raise Unreachable(f"cannot reach the ledger ({self._origin}): {why}")
        tip = self._git("rev-parse", own).decode().strip()
        if git(
            self._folder,
            *_SETTINGS,
            "update-ref",
            "--stdin",
            input=f"update {self._seen} {tip}\ndelete {own}\n".encode(),
            check=False,
        ).returncode:
            self._git("update-ref", "-d", own, check=False)
        return tip

    def _within(
        self, tip: str | None, work: Callable[[Records], Value], nonce: str = ""
    ) -> tuple[Value, str]:
        listing = self._git("ls-tree", "-r", "--full-tree", tip).decode() if tip else ""
        blobs = {
            unquote(row.partition("\t")[2].replace("/", "")): row.split()[2]
            for row in listing.splitlines()
        }
        if blobs and "format" not in blobs:
            raise LoopstateError(
                f"{self._origin} holds something that is not a ledger. Choose another `ref`."
            )
        with open_git(self._folder, "cat-file", "--batch") as reader:
            assert reader.stdin and reader.stdout
            ask, answers = reader.stdin, reader.stdout

            def read(key: str) -> str | None:
                if key not in blobs:
                    return None
                ask.write(blobs[key].encode() + b"\n")
                ask.flush()
                return answers.read(int(answers.readline().split()[2]) + 1)[:-1].decode(
                    errors="replace"
                )

            records = Records(
                self._origin, read, lambda prefix: [k for k in blobs if k.startswith(prefix)]
            )
            result, depth = work(records), 0
            if nonce and records.changes:
                commits = _commits(records)
                depth = commits["count"] % MAX_HISTORY
                nonces = [*commits["nonces"], nonce][-_REMEMBERED:]
                records.put("commits", {"count": commits["count"] + 1, "nonces": nonces})
        if not (nonce and records.changes):
            return result, ""
        return result, self._commit(tip if depth else None, blobs, records.changes)

    def _commit(
        self, parent: str | None, blobs: dict[str, str], changes: dict[str, str | None]
    ) -> str:
        script = [f"commit {self._seen}\nmark :1\ncommitter loopstate <> now\ndata 6\nledger\n"]
        if parent:
            script.append(f"from {parent}\ndeleteall\n")
        script += [
            f"M 100644 {blob} {_path(key)}\n" for key, blob in blobs.items() if key not in changes
        ]
        script += [
            f"M 100644 inline {_path(key)}\ndata {len(text)}\n{text}\n"
            for key, text in changes.items()
            if text is not None
        ]
        script.append(f"get-mark :1\nreset {self._seen}\n")
        return (
            self._git("fast-import", "--quiet", "--date-format=now", input="".join(script).encode())
            .decode()
            .strip()
        )


def _commits(records: Records) -> dict[str, Any]:
    return records.get("commits") or {"count": 0, "nonces": []}


def _path(key: str) -> str:
    """`once/a/b` is the file `once%2F/a%2Fb`: a folder to a kind, and no name git refuses."""
    kind, slash, name = key.partition("/")
    return "/".join(
        quote(part, safe="").replace(".", "%2E") for part in (kind + slash, name) if part
    )
