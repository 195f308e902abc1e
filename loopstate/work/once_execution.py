"""Run a claimed operation's command, show signs of life meanwhile, and record how it ended."""

from __future__ import annotations

import contextlib
import os
from base64 import b64encode
from functools import partial

from loopstate.model.clock import HOUR, MINUTE
from loopstate.model.errors import LoopstateError
from loopstate.model.operation import Operation, OperationState
from loopstate.model.secrets import scrubbed
from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import OPERATIONS, Unreachable
from loopstate.system.child import EXITED, Child, Command, NotStarted, Sink
from loopstate.system.signals import Alarm, on_signals
from loopstate.work import operations

MAX_OUTPUT = 1 << 16  # bytes kept of each stream
STREAMS = ("out", "err")
_UNKNOWN_AFTER = MINUTE  # without a sign of life, to other machines
_STOPPED_AFTER = HOUR  # without the ledger: half an effect is worse than a late word of it
_SIGN_EVERY = 15


def alive_at(operation: Operation, now: float) -> Operation:
    return operation.but(expires=now + _UNKNOWN_AFTER, stopped_by=now + _STOPPED_AFTER)


class Execution:
    """One run of an operation's command, which leaves the result in that operation."""

    def __init__(self, repo: Repository, operation: Operation, share_output: bool) -> None:
        self._repo = repo
        self._operation = operation
        self._share_output = share_output
        self._kept = {name: bytearray() for name in STREAMS}

    def run(self, line: list[str], out: Sink, err: Sink, hold: int | None) -> None:
        operation = self._operation
        tees = partial(self._tee, "out", out), partial(self._tee, "err", err)
        try:
            command = Command(line, *tees, id=operation.token, reads_stdin=True)
            operation.exit_code = self._await_exit(command, hold)
        except NotStarted as error:
            commit.update(self._repo, self._take_back)
            operation.state = OperationState.NOT_DONE
            raise LoopstateError(f"the command did not start: {error}") from None
        self._keep_result()
        operation.state = operations.state_after(operation.exit_code)
        try:
            commit.update(self._repo, self._conclude)
        except Unreachable as error:
            self._repo.warn(f"{error}\nThe result is kept. `loopstate sync` sends it.")

    def _tee(self, name: str, sink: Sink, data: bytes) -> None:
        sink(data)
        kept = self._kept[name]
        kept += data[: MAX_OUTPUT - len(kept)]

    def _await_exit(self, command: Command, hold: int | None) -> int | None:
        """Run the command, and return its exit code, or None if it was interrupted."""
        alarm = Alarm()
        with on_signals(alarm.ring):
            child = Child(command, alarm, self._life(self._operation), hold)
            try:
                rung = alarm.wait(_SIGN_EVERY)
                while not rung:
                    with contextlib.suppress(LoopstateError):
                        child.allow(self._life(commit.update(self._repo, self._show_life)))
                    rung = alarm.wait(_SIGN_EVERY)
            finally:
                code = child.end()
        return code if rung == EXITED and code >= 0 else None

    def _life(self, operation: Operation | None) -> float:
        """Work out how long the command may still go on.

        An operation that a person has settled meanwhile gets no time, since it may already be
        running again.
        """
        return operation.stopped_by - self._repo.clock() if operation else 0

    def _keep_result(self) -> None:
        operation = self._operation
        keep = partial(operations.keep_private, self._repo, operation.key)
        for name, data in self._kept.items():
            keep(f"{operation.token}.{name}", bytes(data))
        if operation.exit_code is not None:
            keep(f"{operation.token}.code", b"%d" % operation.exit_code)
        operation.output = []
        if self._share_output:
            for data in self._kept.values():
                text = scrubbed(os.fsdecode(bytes(data)))
                operation.output.append(b64encode(os.fsencode(text)).decode())

    def _is_still_ours(self, transaction: Transaction) -> bool:
        transaction.spares_checkout = True
        stored: Operation | None = transaction.records.get(self._record)
        if not stored or stored.token != self._operation.token:
            return False
        return stored.state in (OperationState.RUNNING, OperationState.UNKNOWN)

    @property
    def _record(self) -> str:
        return OPERATIONS + operations.record_name(self._operation.key)

    def _show_life(self, transaction: Transaction) -> Operation | None:
        if not self._is_still_ours(transaction):
            return None
        operation = alive_at(self._operation, transaction.now)
        operations.save(transaction, operation, OperationState.RUNNING)
        return operation

    def _take_back(self, transaction: Transaction) -> None:
        """Give up the claim on an operation whose command could not be started.

        Nothing ran, so a first try leaves the key free for the corrected command.
        """
        if not self._is_still_ours(transaction):
            return
        if self._operation.exit_code is None and not self._operation.needs_approval:
            transaction.records.put(self._record, None)
        else:
            operations.save(transaction, self._operation.but(), OperationState.NOT_DONE)

    def _conclude(self, transaction: Transaction) -> None:
        if not self._is_still_ours(transaction):
            return
        operation = self._operation.but(stopped_by=0)
        operations.save(transaction, operation, operation.state)
