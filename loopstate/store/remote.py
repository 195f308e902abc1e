"""The shared store: each record is a file in the tree of a ref on the git remote."""

from __future__ import annotations

import os
import random
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote

from loopstate.model.errors import LoopstateError
from loopstate.store.ledger_ref import LedgerRef
from loopstate.store.records import COMMITS, FORMAT_KEY, LEDGER, Records, Unreachable
from loopstate.system import ci
from loopstate.system.git import open_git

if TYPE_CHECKING:
    from loopstate.store.records import Value

MAX_HISTORY = 50  # commits; the next one starts the history again
_RECORDS_OF_A_SMALL_LEDGER = 1000
_FOLDERS = 32  # at each of two levels
_REMEMBERED = 200  # nonces, by which a writer whose reply was lost finds its commit
_PATIENCE = 90
_SIGNS_OF_A_RACE = (
    "stale info",
    "cannot lock ref",
    "failed to update ref",
    "failed to lock",
    "fetch first",
    "incorrect old value",
    "reference already exists",
)


class _Blob(NamedTuple):
    path: str
    id: str


class GitStore:
    shared = True
    skew = 30.0

    def __init__(self, ref: LedgerRef) -> None:
        self._ref = ref
        self.name = ref.name

    def read(self, look: Callable[[Records], Value]) -> Value:
        with self._records(self._blobs(self._ref.fetch())) as records:
            self._ref.last_look.require_no_early_end(lambda: records.get(LEDGER))
            return look(records)

    def update(self, change: Callable[[Records], Value]) -> Value:
        deadline = time.monotonic() + _PATIENCE
        tip = self._ref.fetch()
        results_by_nonce: dict[str, Value] = {}
        tries_in_vain = 0  # that failed although nobody else wrote
        while True:
            started = time.monotonic()
            nonce = os.urandom(8).hex()
            result, commit = self._prepare(tip, change, nonce)
            failure = commit and self._ref.swap(tip, commit)
            if not failure:
                return result
            results_by_nonce[nonce] = result
            raced = any(sign in failure for sign in _SIGNS_OF_A_RACE)
            if raced:  # back off by what a round costs here, so that racers spread out
                rounds = min(2 ** len(results_by_nonce), 16)
                time.sleep(random.uniform(0, (time.monotonic() - started) * rounds))
            old_tip, tip = tip, self._ref.fetch()
            for landed in self._nonces(tip):
                if landed in results_by_nonce:  # a push went through, and only its reply was lost
                    return results_by_nonce[landed]
            if tip == old_tip:
                tries_in_vain += 1
            if tries_in_vain > (8 if raced else 1) or time.monotonic() > deadline:
                raise self._cannot_write(failure)

    def _cannot_write(self, why: str) -> Unreachable:
        if "remote rejected" in why:
            why += " If it takes only branches, set `ref: refs/heads/loopstate` in LOOP.md."
        if "403" in why and ci.is_on_github():
            why += " Give the job `permissions: {contents: write}`."
        return Unreachable(f"cannot write the ledger ({self.name}): {why}")

    def _prepare(
        self, tip: str | None, change: Callable[[Records], Value], nonce: str
    ) -> tuple[Value, str | None]:
        """Apply a change, and return its result and, if any record changed, the commit of it."""
        blobs = self._blobs(tip)
        with self._records(blobs) as records:
            self._ref.last_look.require_no_early_end(lambda: records.get(LEDGER))
            result = change(records)
            if not records.changes:
                return result, None
            count, nonces = _commits(records)
            records.put(COMMITS, {"count": count + 1, "nonces": [*nonces, nonce][-_REMEMBERED:]})
        keeps_history = count % _history_length(len(blobs)) != 0
        return result, self._commit(tip, keeps_history, blobs, records.changes)

    def _nonces(self, tip: str | None) -> list[str]:
        with self._records(self._blobs(tip)) as records:
            return _commits(records)[1]

    def _blobs(self, tip: str | None) -> dict[str, _Blob]:
        """Map each record's key to its object."""
        if not tip:
            return {}
        blobs = {}
        for row in self._ref.git("ls-tree", "-r", "--full-tree", tip).stdout.decode().splitlines():
            description, _, path = row.partition("\t")
            blobs[_key(path)] = _Blob(path, description.split()[-1])
        if blobs and FORMAT_KEY not in blobs:
            raise LoopstateError(
                f"{self.name} holds something that is not a ledger. Choose another `ref`."
            )
        return blobs

    @contextmanager
    def _records(self, blobs: dict[str, _Blob]) -> Iterator[Records]:
        with open_git(self._ref.folder, "cat-file", "--batch") as reader:

            def read(key: str) -> str | None:
                assert reader.stdin and reader.stdout
                if key not in blobs:
                    return None
                reader.stdin.write(blobs[key].id.encode() + b"\n")
                reader.stdin.flush()
                header = reader.stdout.readline().split()
                if header[1:2] != [b"blob"]:
                    raise Unreachable(
                        f"this clone cannot read its copy of the ledger ({self.name}). "
                        "Try again, and if that fails too, run `git fsck`."
                    )
                size = int(header[2])
                return reader.stdout.read(size + 1)[:size].decode(errors="replace")

            def names(prefix: str) -> list[str]:
                return [key for key in blobs if key.startswith(prefix)]

            yield Records(self.name, read, names)

    def _commit(
        self,
        tip: str | None,
        keeps_history: bool,
        blobs: dict[str, _Blob],
        changes: dict[str, str | None],
    ) -> str:
        branch = self._ref.copy  # fast-import needs a name; the closing `reset` leaves it unmoved
        committer = f"loopstate <> {int(time.time())} +0000"
        script = [f"commit {branch}\nmark :1\ncommitter {committer}\ndata 6\nledger\n"]
        if tip and keeps_history:
            script.append(f"from {tip}\n")
        elif tip:
            tree = self._ref.git("rev-parse", f"{tip}^{{tree}}").stdout.decode().strip()
            script.append(f'M 040000 {tree} ""\n')
        # Format 1 had all the records of a kind in one folder.
        misplaced = {key for key, blob in blobs.items() if blob.path.count("/") == 1}
        for key in (misplaced | changes.keys()) & blobs.keys():
            script.append(f"D {blobs[key].path}\n")
        for key in misplaced - changes.keys():
            script.append(f"M 100644 {blobs[key].id} {_path(key)}\n")
        for key, text in changes.items():
            if text is not None:
                script.append(f"M 100644 inline {_path(key)}\ndata {len(text)}\n{text}\n")
        script.append(f"get-mark :1\nreset {branch}\n")
        stream = "".join(script).encode()
        made = self._ref.git("fast-import", "--quiet", input=stream)
        return made.stdout.decode().strip()


def _commits(records: Records) -> tuple[int, list[str]]:
    """Return how many commits there have been, and the nonces of the latest."""
    commits = records.get(COMMITS) or {"count": 0, "nonces": []}
    return commits["count"], commits["nonces"]


def _history_length(records: int) -> int:
    """Choose how many commits a history gets before a new one starts.

    A new history is pushed whole, so a large ledger starts one less often.
    """
    return MAX_HISTORY << (records // _RECORDS_OF_A_SMALL_LEDGER).bit_length()


def _path(key: str) -> str:
    """Name the file of a record.

    `once/a/b` is the file `once%2F/7/21/a%2Fb`: a folder to a kind, and no name git refuses. git
    stores a changed folder's whole list anew, so a checksum spreads the records over many.
    """
    kind, slash, name = key.partition("/")
    if not name:
        return _quoted(key)
    outer, inner = divmod(zlib.crc32(_quoted(name).encode()) % _FOLDERS**2, _FOLDERS)
    return f"{_quoted(kind + slash)}/{outer}/{inner}/{_quoted(name)}"


def _quoted(text: str) -> str:
    return quote(text, safe="").replace(".", "%2E")


def _key(path: str) -> str:
    kind, _, rest = path.partition("/")
    return unquote(kind + rest.rpartition("/")[2])
