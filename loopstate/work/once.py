"""Run a command at most once for its key, across loops and machines."""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
import time
from base64 import b64decode, b64encode
from dataclasses import dataclass
from functools import partial

from loopstate.gate.caller import Caller
from loopstate.model.errors import Deferred, LoopstateError, Refused
from loopstate.model.operation import Operation, OperationState
from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.log_lines import new_id
from loopstate.store.records import OPERATIONS, Unreachable
from loopstate.system.child import EXITED, Alarm, Child, Sink, on_signals
from loopstate.system.file_locks import sign_of_life
from loopstate.work.operations import (
    fingerprint,
    inbox_kind,
    keep_private,
    load,
    private_file,
    record_name,
    save,
    settle,
)

MAX_OUTPUT = 1 << 16  # bytes kept of each stream
_LIFE = 60  # seconds without a sign of life, after which other machines call an operation unknown


@dataclass
class Once:
    repo: Repository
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

    def run(self, wait: float) -> tuple[Operation, bool]:
        """The operation as it ended, and whether this call ran its command."""
        self.repo.clock.start()
        token, deadline = new_id(), time.monotonic() + wait
        alive = sign_of_life(self.repo.site.state_dir, token)
        alive.acquire()
        op = None
        try:
            while not isinstance(
                op := commit.update(self.repo, partial(self._claim, token)), Operation
            ):
                if time.monotonic() >= deadline:
                    raise Deferred(f"{op}; try again later")
                time.sleep(1 if self.repo.shares_ledger else 0.05)
                self.repo = self.repo.fresh()
            if op.token == token:
                return self._execute(op, alive.fd), True
        finally:
            alive.release()
            # While an operation still reads "running", the freed lock is the proof of its crash.
            if (
                not isinstance(op, Operation)
                or op.token != token
                or op.state != OperationState.RUNNING
            ):
                alive.remove()
        if op.state == OperationState.UNKNOWN and self._probed(op):
            self.probe = None
            return self.run(max(0, deadline - time.monotonic()))
        return self._replay(op), False

    def _claim(self, token: str, t: Transaction) -> Operation | str:
        """The operation, with our token if we are to run it; or what we must wait for."""
        self.caller.require_standing(t)
        salt = new_id()
        op = load(self.repo, t, self.key) or Operation(
            self.key, salt, fingerprint(salt, self.command), OperationState.NOT_DONE, t.now
        )
        if (mine := fingerprint(op.salt, self.command)) != op.fingerprint:
            if op.token or op.state not in (OperationState.AWAITING, OperationState.APPROVED):
                raise Refused(f"the key {self.key!r} belongs to another command. Use a new key.")
            op.fingerprint, op.state, op.revised = mine, OperationState.AWAITING, True
        would_run = op.state == OperationState.NOT_DONE or (
            op.state == OperationState.FAILED and self.retry
        )
        if would_run and self.approval and not op.needs_approval:
            op.state, op.needs_approval = OperationState.AWAITING, True
        if op.state == OperationState.AWAITING:
            op.by = self.caller.name
            keep_private(
                private_file(self.repo, self.key, "command"), os.fsencode(shlex.join(self.command))
            )
            save(t, op, OperationState.AWAITING)
            self._tell(
                t,
                op,
                f"awaits approval. Read it with: loopstate once {shlex.quote(self.key)} --show",
            )
        elif op.state == OperationState.RUNNING:
            return f"{op.by} is running {self.key!r}"
        elif op.state == OperationState.UNKNOWN:
            save(t, op)
            self._tell(
                t,
                op,
                "may or may not have happened. Find out, then run loopstate once with --settle.",
            )
        elif op.state == OperationState.DONE or (
            op.state == OperationState.FAILED and not self.retry
        ):
            op.repeats += 1
            save(t, op)
        elif rival := self._rival(t):
            return f"{rival.key!r} holds the conflict key {self.conflict!r}"
        else:
            op.token, op.by, op.conflict, op.expires = (
                token,
                self.caller.name,
                self.conflict,
                t.now + _LIFE,
            )
            save(t, op, OperationState.RUNNING)
            if self.conflict:
                t.records.put(f"conflict/{record_name(self.conflict)}", self.key)
        return op

    def _rival(self, t: Transaction) -> Operation | None:
        last = self.conflict and t.records.get(f"conflict/{record_name(self.conflict)}")
        rival = load(self.repo, t, last) if last else None
        return rival if rival and rival.state == OperationState.RUNNING else None

    def _tell(self, t: Transaction, op: Operation, what: str) -> None:
        t.tell(
            inbox_kind(op.key),
            f"{op.state} {op.fingerprint} {op.token}",
            f"{op.by}'s operation {op.key} {what}",
        )

    def _execute(self, op: Operation, hold: int | None) -> Operation:
        alarm, kept = Alarm(), [bytearray(), bytearray()]

        def tee(index: int, sink: Sink, data: bytes) -> None:
            sink(data)
            kept[index] += data[: MAX_OUTPUT - len(kept[index])]

        with on_signals(alarm.ring):
            try:
                child = Child(
                    self.command,
                    None,
                    {},
                    partial(tee, 0, self.out),
                    partial(tee, 1, self.err),
                    alarm,
                    _LIFE,
                    hold=hold,
                )
            except OSError as error:
                # Nothing ran, so a first try leaves the key free for the corrected command.
                commit.update(self.repo, partial(self._conclude, op, OperationState.NOT_DONE))
                raise LoopstateError(f"the command did not start: {error}") from None
            try:
                while not (cause := alarm.wait(_LIFE / 4)):
                    with contextlib.suppress(LoopstateError):
                        if commit.update(
                            self.repo, partial(self._conclude, op, OperationState.RUNNING)
                        ):
                            child.allow(_LIFE)
            finally:
                code = child.end()
        for kind, data in zip(("out", "err"), kept, strict=True):
            keep_private(private_file(self.repo, self.key, f"{op.token}.{kind}"), bytes(data))
        op.exit_code = code if cause == EXITED and code >= 0 else None
        op.output = [b64encode(data).decode() for data in kept] if self.share_output else []
        state = (
            OperationState.UNKNOWN
            if op.exit_code is None
            else OperationState.FAILED
            if code
            else OperationState.DONE
        )
        if op.exit_code is not None:
            keep_private(private_file(self.repo, self.key, f"{op.token}.code"), b"%d" % code)
        try:
            commit.update(self.repo, partial(self._conclude, op, state))
        except Unreachable as error:
            self.repo.warnings.append(f"{error}\nThe result is kept. `loopstate sync` sends it.")
        op.state = state
        return op

    def _conclude(self, op: Operation, state: OperationState, t: Transaction) -> bool:
        """Record our attempt's state, unless someone has settled the operation meanwhile."""
        stored = t.records.get(OPERATIONS + record_name(self.key))
        if (
            not stored
            or stored.token != op.token
            or stored.state not in (OperationState.RUNNING, OperationState.UNKNOWN)
        ):
            return False
        if state == OperationState.NOT_DONE and op.exit_code is None and not op.needs_approval:
            t.records.put(OPERATIONS + record_name(self.key), None)
            return True
        save(t, ours := op.but(expires=t.now + _LIFE), state)
        if state == OperationState.UNKNOWN:
            self._tell(t, ours, "was interrupted, and may or may not have happened.")
        elif state != OperationState.RUNNING:
            t.close_items(inbox_kind(self.key))
        return True

    def _probed(self, op: Operation) -> bool:
        """The probe exits 0 if the effect happened, and 1 if it did not. Others settle nothing."""
        if not self.probe:
            return False
        code = subprocess.run(self.probe, shell=True, stdin=subprocess.DEVNULL, stdout=2).returncode
        if code in (0, 1):
            with contextlib.suppress(Refused):  # another caller has settled it first
                settle(
                    self.repo,
                    self.key,
                    OperationState.NOT_DONE if code else OperationState.DONE,
                    op.token,
                )
        return code in (0, 1)

    def _replay(self, op: Operation) -> Operation:
        key = shlex.quote(self.key)
        if op.state == OperationState.AWAITING:
            raise Deferred(f"{key} awaits a person's approval: `loopstate once {key} --show`")
        if op.state == OperationState.UNKNOWN:
            raise Refused(
                f"{key} was interrupted, and may or may not have happened\nFind out, "
                f"then `loopstate once {key} --settle done` or `--settle not-done`."
            )
        files = [private_file(self.repo, self.key, f"{op.token}.{kind}") for kind in ("out", "err")]
        output = [b64decode(text) for text in op.output] or [
            f.read_bytes() for f in files if f.exists()
        ]
        if not output:
            self.repo.warnings.append(f"{key} has already run; its output is not on this machine")
        for sink, data in zip((self.out, self.err), output, strict=False):
            sink(data)
        return op
