"""The ledger's operations: how they are kept, and what a person may do with one."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
from pathlib import Path

from loopstate.model.errors import LoopstateError, Refused
from loopstate.model.operation import Operation, OperationState
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import OPERATIONS
from loopstate.system.file_locks import sign_of_life


def record_name(key: str) -> str:
    return hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:32]


def fingerprint(salt: str, command: list[str]) -> str:
    return hashlib.sha256(json.dumps([salt, command]).encode()).hexdigest()


def load(repo: Repository, t: Transaction, key: str) -> Operation | None:
    return _judged(repo, t, t.records.get(OPERATIONS + record_name(key)))


def load_all(repo: Repository, t: Transaction) -> list[Operation]:
    return [
        op for key in t.records.names(OPERATIONS) if (op := _judged(repo, t, t.records.get(key)))
    ]


def _judged(repo: Repository, t: Transaction, op: Operation | None) -> Operation | None:
    """An operation whose process is gone may or may not have had its effect."""
    if not op or op.state not in (OperationState.RUNNING, OperationState.UNKNOWN):
        return op
    gone = sign_of_life(repo.site.state_dir, op.token).abandoned()
    kept = private_file(repo, op.key, f"{op.token}.code")
    if (
        (gone or not os.path.exists(sign_of_life(repo.site.state_dir, op.token).path))
        and kept.exists()
        and (code := kept.read_bytes())
    ):
        # It ended on this machine, which could not tell the ledger at the time.
        op.exit_code = int(code)
        save(t, op, OperationState.FAILED if op.exit_code else OperationState.DONE)
        t.close_items(inbox_kind(op.key))
    elif gone or t.now > op.expires + t.skew:
        op.state = OperationState.UNKNOWN
    return op


def save(t: Transaction, op: Operation, state: OperationState | None = None) -> None:
    if state:
        op.state, op.changed_at = state, t.now
    t.records.put(OPERATIONS + record_name(op.key), op)


def private_file(repo: Repository, key: str, kind: str) -> Path:
    """Arguments and output stay on this machine, readable by this user alone."""
    return Path(repo.site.state_dir, "once", f"{record_name(key)}.{kind}")


def keep_private(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.write_bytes(data)


def inbox_kind(key: str) -> str:
    return f"once:{record_name(key)[:12]}"


def _existing(repo: Repository, t: Transaction, key: str) -> Operation:
    if op := load(repo, t, key):
        return op
    raise LoopstateError(f"no operation has the key {key!r}")


def show(repo: Repository, key: str) -> tuple[Operation, str | None]:
    """The operation, and its command if this machine has it."""
    op, file = (
        views.look(repo, lambda t: _existing(repo, t, key)),
        private_file(repo, key, "command"),
    )
    text = os.fsdecode(file.read_bytes()) if file.exists() else ""
    return op, text if fingerprint(op.salt, shlex.split(text)) == op.fingerprint else None


def approve(repo: Repository, key: str, seen: str, command: list[str]) -> Operation:
    """`seen` is the start of the fingerprint that the person read, unless they give the command."""

    def grant(t: Transaction) -> Operation:
        op = _existing(repo, t, key)
        if op.state != OperationState.AWAITING:
            raise Refused(f"{key!r} is {op.state}, and awaits no approval")
        named = fingerprint(op.salt, command) if command else seen
        if not op.fingerprint.startswith(named) or (op.revised and len(named) < 8):
            raise Refused(
                f"the command of {key!r} has changed. "
                "Read it with --show, and approve its fingerprint."
            )
        save(t, op, OperationState.APPROVED)
        t.close_items(inbox_kind(key))
        return op

    return commit.update(repo, grant)


def settle(
    repo: Repository, key: str, state: OperationState, token: str | None = None
) -> Operation:
    def decide(t: Transaction) -> Operation:
        op = _existing(repo, t, key)
        if op.state != OperationState.UNKNOWN or token not in (None, op.token):
            raise Refused(f"{key!r} is {op.state}, so there is nothing to settle")
        op.exit_code = {OperationState.DONE: 0, OperationState.FAILED: 1}.get(state)
        save(t, op, state)
        t.close_items(inbox_kind(key))
        return op

    op = commit.update(repo, decide)
    sign_of_life(repo.site.state_dir, op.token).remove()
    return op
