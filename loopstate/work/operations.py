"""The ledger's operations: how they are kept, and what a person may do with one."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
from pathlib import Path

from loopstate.model.errors import LoopstateError, Refused
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.operation import Operation, OperationState
from loopstate.model.record import Record
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import OPERATIONS, UNSETTLED
from loopstate.system import files
from loopstate.system.file_locks import sign_of_life

_EXIT_CODES = {OperationState.DONE: 0, OperationState.FAILED: 1}  # of one that a person settles
_SHORTEST_FINGERPRINT = 8
_ITEM_KINDS = {
    OperationState.AWAITING: ItemKind.APPROVAL,
    OperationState.UNKNOWN: ItemKind.UNKNOWN_OPERATION,
}
_UNSETTLED = (OperationState.RUNNING, *_ITEM_KINDS)


class ShownOperation(Record):
    key: str
    state: OperationState
    by: str
    exit_code: int | None
    repeats: int
    fingerprint: str
    command: str | None = None  # if this machine has it
    ran: bool = False  # this call ran it

    @classmethod
    def of(cls, operation: Operation) -> ShownOperation:
        return ShownOperation(
            key=operation.key,
            state=operation.state,
            by=operation.by,
            exit_code=operation.exit_code,
            repeats=operation.repeats,
            fingerprint=operation.fingerprint[:12],
        )


def record_name(key: str) -> str:
    return hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:32]


def fingerprint(salt: str, command: list[str]) -> str:
    return hashlib.sha256(json.dumps([salt, command]).encode()).hexdigest()


def load(repo: Repository, transaction: Transaction, key: str) -> Operation | None:
    stored: Operation | None = transaction.records.get(OPERATIONS + record_name(key))
    return stored and _judged(repo, transaction, stored)


def load_all(repo: Repository, transaction: Transaction) -> list[Operation]:
    stored = transaction.records.get_all(OPERATIONS)
    return [_judged(repo, transaction, operation) for operation in stored if operation]


def _judged(repo: Repository, transaction: Transaction, operation: Operation) -> Operation:
    """Work out the present state of an operation that was left running or unknown.

    An operation whose process is gone or silent may or may not have had its effect.
    """
    if operation.state not in (OperationState.RUNNING, OperationState.UNKNOWN):
        return operation
    sign = sign_of_life(repo.site.state_dir, operation.token)
    has_died = sign.abandoned()
    if not has_died and os.path.exists(sign.path):  # it is alive, on this machine
        return operation.but(state=OperationState.RUNNING)
    exit_code = read_private(repo, operation.key, f"{operation.token}.code")
    if exit_code:  # it ended here, and could not tell the ledger at the time
        operation.exit_code = int(exit_code)
        save(transaction, operation, state_after(operation.exit_code))
    elif has_died:
        operation = operation.but(state=OperationState.UNKNOWN, stopped_by=0)
    elif transaction.now > operation.expires + transaction.skew:
        operation.state = OperationState.UNKNOWN
    return operation


def may_be_running(transaction: Transaction, operation: Operation) -> bool:
    """Say whether an operation's command may still be running.

    A machine that has lost the remote lets its command go on for a while.
    """
    if operation.state == OperationState.UNKNOWN:
        return transaction.now < operation.stopped_by + transaction.skew
    return operation.state == OperationState.RUNNING


def state_after(exit_code: int | None) -> OperationState:
    if exit_code is None:
        return OperationState.UNKNOWN
    return OperationState.FAILED if exit_code else OperationState.DONE


def save(
    transaction: Transaction, operation: Operation, state: OperationState | None = None
) -> None:
    if state:
        operation.state = state
        operation.changed_at = transaction.now
    transaction.records.put(OPERATIONS + record_name(operation.key), operation)
    _tell(transaction, operation)
    listed = _unsettled_keys(transaction)
    keys = [key for key in listed if key != operation.key]
    if operation.state in _UNSETTLED:
        keys.append(operation.key)
    transaction.records.put(UNSETTLED, sorted(keys))


def _unsettled_keys(transaction: Transaction) -> list[str]:
    """List the keys of the unsettled operations.

    The ledger keeps that list, so that a pass of the scheduler need not read every key. Format 1
    has no such list.
    """
    keys: list[str] | None = transaction.records.get(UNSETTLED)
    if keys is None:
        stored = transaction.records.get_all(OPERATIONS)
        keys = [operation.key for operation in stored if operation.state in _UNSETTLED]
    return keys


def tell_of_unsettled(repo: Repository, transaction: Transaction) -> None:
    """Bring the inbox's items about unsettled operations up to date.

    A process that dies in mid-operation tells nobody.
    """
    loaded = [load(repo, transaction, key) for key in _unsettled_keys(transaction)]
    unsettled = [each for each in loaded if each and each.state in _UNSETTLED]
    transaction.records.put(UNSETTLED, sorted(operation.key for operation in unsettled))
    for state, kind in _ITEM_KINDS.items():
        transaction.tell_all(kind, [_notice(each) for each in unsettled if each.state == state])


def _tell(transaction: Transaction, operation: Operation) -> None:
    for state, kind in _ITEM_KINDS.items():
        if operation.state == state:
            transaction.add_notice(_notice(operation))
        else:
            transaction.untell(kind, operation.key)


def _notice(operation: Operation) -> Notice:
    name = f"{operation.by}'s operation {operation.key}"
    command = f"loopstate once {shlex.quote(operation.key)}"
    notice = Notice(_ITEM_KINDS[operation.state], operation.key, "", since=operation.changed_at)
    if operation.state == OperationState.AWAITING:
        step = f"Read it with `{command} --show`, and then give `--approve`."
        return notice.but(text=f"{name} awaits approval.", step=step)
    step = f"Find out, then run `{command} --settle` with done, failed or not-done."
    return notice.but(text=f"{name} may or may not have happened.", step=step)


def keep_private(repo: Repository, key: str, kind: str, data: bytes) -> None:
    """Keep an operation's arguments or output on this machine, readable by this user alone."""
    folder = _private_folder(repo)
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / f"{record_name(key)}.{kind}").write_bytes(data)


def read_private(repo: Repository, key: str, kind: str) -> bytes | None:
    file = _private_folder(repo) / f"{record_name(key)}.{kind}"
    return file.read_bytes() if file.exists() else None


def _private_folder(repo: Repository) -> Path:
    """Name the folder of this user's private files.

    The first user has `once`, and each other user of a shared repository their own.
    """
    folder = Path(repo.site.state_dir, "once")
    if folder.exists() and not os.access(folder, os.W_OK):
        return folder.with_name(f"once-{files.user_id()}")
    return folder


def _existing(repo: Repository, transaction: Transaction, key: str) -> Operation:
    operation = load(repo, transaction, key)
    if not operation:
        raise LoopstateError(f"no operation has the key {key!r}")
    return operation


def show(repo: Repository, key: str) -> ShownOperation:
    operation = views.look(repo, lambda transaction: _existing(repo, transaction, key))
    shown = ShownOperation.of(operation)
    command = os.fsdecode(read_private(repo, key, "command") or b"")
    if fingerprint(operation.salt, shlex.split(command)) == operation.fingerprint:
        shown.command = command
    return shown


def approve(repo: Repository, key: str, seen: str, command: list[str]) -> None:
    """Approve an operation that awaits approval.

    `seen` is the start of the fingerprint that the person read, unless they give the command.
    """

    def grant(transaction: Transaction) -> None:
        operation = _existing(repo, transaction, key)
        if operation.state != OperationState.AWAITING:
            raise Refused(f"{key!r} is {operation.state}, and awaits no approval")
        named = fingerprint(operation.salt, command) if command else seen
        is_too_vague = operation.revised and len(named) < _SHORTEST_FINGERPRINT
        if is_too_vague or not operation.fingerprint.startswith(named):
            raise Refused(
                f"the command of {key!r} has changed. "
                "Read it with --show, and approve its fingerprint."
            )
        save(transaction, operation, OperationState.APPROVED)

    commit.update(repo, grant)


def settle(repo: Repository, key: str, state: OperationState, token: str | None = None) -> None:
    """Record what became of an operation whose effect is unknown.

    With a token, do so only if the operation is still that try.
    """

    def decide(transaction: Transaction) -> Operation:
        operation = _existing(repo, transaction, key)
        if operation.state != OperationState.UNKNOWN or token not in (None, operation.token):
            raise Refused(f"{key!r} is {operation.state}, so there is nothing to settle")
        operation.exit_code = _EXIT_CODES.get(state)
        save(transaction, operation, state)
        return operation

    settled = commit.update(repo, decide)
    sign_of_life(repo.site.state_dir, settled.token).remove()
