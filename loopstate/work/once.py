"""Run a command at most once for its key, across loops and machines."""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
from base64 import b64decode
from functools import partial

from loopstate.gate.caller import Caller
from loopstate.model.errors import Deferred, LoopstateError, Refused
from loopstate.model.operation import Operation, OperationState
from loopstate.model.record import Record
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.log_lines import new_id
from loopstate.store.records import CONFLICT_KEYS
from loopstate.system.child import Sink
from loopstate.system.file_locks import sign_of_life
from loopstate.system.polling import tries
from loopstate.work import once_execution, operations
from loopstate.work.operations import ShownOperation

_MAX_KEY = 200


class OnceRequest(Record):
    caller: Caller
    key: str
    command: list[str]
    out: Sink
    err: Sink
    conflict: str | None = None
    approval: bool = False
    retry: bool = False
    probe: str | None = None
    share_output: bool = False


def require_key(key: str) -> None:
    if not key.strip() or len(key) > _MAX_KEY or not key.isprintable():
        raise LoopstateError(f"a key is 1 to {_MAX_KEY} printable characters")


def once(repo: Repository, request: OnceRequest, patience: float) -> ShownOperation:
    """Run the command, or repeat what it printed. `patience` is for another's run of it to end."""
    repo.leave_the_future()
    repo.clock.start()
    token = new_id()
    sign = sign_of_life(repo.site.state_dir, token)
    sign.acquire()
    operation = None
    try:
        operation = _await_claim(repo, request, token, patience)
        if operation.token == token:
            execution = once_execution.Execution(repo, operation, request.share_output)
            execution.run(request.command, request.out, request.err, hold=sign.fd)
    finally:
        sign.release()
        # While our operation still reads "running", the freed sign is the proof of our crash.
        if not operation or operation.token != token or operation.state != OperationState.RUNNING:
            sign.remove()
    if operation.token == token:
        if operation.exit_code is None:
            raise Refused(f"{operation.key} was interrupted, and may or may not have happened")
        return ShownOperation.of(operation).but(ran=True)
    if operation.state == OperationState.UNKNOWN and _settle_by_probe(repo, request, operation):
        return once(repo.fresh(), request.but(probe=None), patience)
    return _repeat(repo, request, operation)


def _await_claim(repo: Repository, request: OnceRequest, token: str, patience: float) -> Operation:
    for _ in tries(patience, pause=1 if repo.shares_ledger else 0.05):
        answer = commit.update(repo, partial(_claim, repo, request, token))
        if isinstance(answer, Operation):
            return answer
        repo = repo.fresh()
    raise Deferred(f"{answer}; try again later")


def _claim(
    repo: Repository, request: OnceRequest, token: str, transaction: Transaction
) -> Operation | str:
    """Try to claim an operation.

    Return it, with our token if we are to run it, or else say what we must wait for.
    """
    repo.require_no_try("run an operation")
    request.caller.require_standing(transaction)
    transaction.spares_checkout = True
    operation = _for_this_command(repo, request, transaction)
    is_retry = operation.state == OperationState.FAILED and request.retry
    would_run = operation.state == OperationState.NOT_DONE or is_retry
    if would_run and request.approval and not operation.needs_approval:
        operation = operation.but(state=OperationState.AWAITING, needs_approval=True)
    if operation.state == OperationState.AWAITING:
        _ask_for_approval(repo, request, transaction, operation)
    elif operation.state == OperationState.RUNNING:
        return f"{operation.by} is running {request.key!r}"
    elif operation.state == OperationState.UNKNOWN:
        operations.save(transaction, operation)
    elif would_run or operation.state == OperationState.APPROVED:
        return _rival(repo, request, transaction) or _start(request, token, transaction, operation)
    else:
        operation.repeats += 1
        operations.save(transaction, operation)
    return operation


def _for_this_command(
    repo: Repository, request: OnceRequest, transaction: Transaction
) -> Operation:
    operation = operations.load(repo, transaction, request.key)
    if not operation:
        salt = new_id()
        fingerprint = operations.fingerprint(salt, request.command)
        return Operation(request.key, salt, fingerprint, OperationState.NOT_DONE, transaction.now)
    fingerprint = operations.fingerprint(operation.salt, request.command)
    if fingerprint == operation.fingerprint:
        return operation
    only_proposed = operation.state in (OperationState.AWAITING, OperationState.APPROVED)
    if operation.token or not only_proposed:
        raise Refused(f"the key {request.key!r} belongs to another command. Use a new key.")
    return operation.but(fingerprint=fingerprint, state=OperationState.AWAITING, revised=True)


def _ask_for_approval(
    repo: Repository, request: OnceRequest, transaction: Transaction, operation: Operation
) -> None:
    operation.by = request.caller.name
    operations.keep_private(repo, request.key, "command", os.fsencode(shlex.join(request.command)))
    operations.save(transaction, operation, OperationState.AWAITING)


def _rival(repo: Repository, request: OnceRequest, transaction: Transaction) -> str | None:
    if not request.conflict:
        return None
    last_key = transaction.records.get(CONFLICT_KEYS + operations.record_name(request.conflict))
    rival = operations.load(repo, transaction, last_key) if last_key else None
    if rival and operations.may_be_running(transaction, rival):
        return f"{rival.key!r} holds the conflict key {request.conflict!r}"
    return None


def _start(
    request: OnceRequest, token: str, transaction: Transaction, operation: Operation
) -> Operation:
    operation = operation.but(token=token, by=request.caller.name, conflict=request.conflict)
    operation = once_execution.alive_at(operation, transaction.now)
    operations.save(transaction, operation, OperationState.RUNNING)
    if request.conflict:
        record = CONFLICT_KEYS + operations.record_name(request.conflict)
        transaction.records.put(record, request.key)
    return operation


def _settle_by_probe(repo: Repository, request: OnceRequest, operation: Operation) -> bool:
    """Ask the probe what became of an operation, and return whether it told.

    The probe exits 0 if the effect happened, and 1 if it did not. Others settle nothing.
    """
    if not request.probe:
        return False
    code = subprocess.run(request.probe, shell=True, stdin=subprocess.DEVNULL, stdout=2).returncode
    if code not in (0, 1):
        return False
    if code and operations.may_be_running(views.current(repo), operation):
        raise Deferred(
            f"{operation.by} has gone silent, and may still be running {request.key!r}\n"
            "The probe's answer counts once that cannot be, within an hour."
        )
    state = OperationState.NOT_DONE if code else OperationState.DONE
    with contextlib.suppress(Refused):  # another caller has settled it first
        operations.settle(repo, request.key, state, operation.token)
    return True


def _repeat(repo: Repository, request: OnceRequest, operation: Operation) -> ShownOperation:
    key = shlex.quote(request.key)
    if operation.state == OperationState.AWAITING:
        raise Deferred(f"{key} awaits a person's approval: `loopstate once {key} --show`")
    if operation.state == OperationState.UNKNOWN:
        raise Refused(
            f"{key} was interrupted, and may or may not have happened\nFind out, "
            f"then `loopstate once {key} --settle done` or `--settle not-done`."
        )
    streams: list[bytes | None] = [b64decode(text) for text in operation.output]
    if not streams:
        for name in once_execution.STREAMS:
            streams.append(operations.read_private(repo, request.key, f"{operation.token}.{name}"))
    if streams[0] is None:
        repo.warn(f"{key} has already run; its output is not on this machine")
    for sink, data in zip((request.out, request.err), streams, strict=True):
        sink(data or b"")
    return ShownOperation.of(operation)
