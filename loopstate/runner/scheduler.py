"""Start each due loop that has a command, in parallel, highest priority first."""

from __future__ import annotations

import os
import threading
from functools import partial
from typing import Protocol

from loopstate.decide import scheduling, table
from loopstate.gate import admission
from loopstate.gate.admission import Decision
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.runner.supervisor import Ending, Supervisor
from loopstate.store.local import LocalStore
from loopstate.system.child import Alarm
from loopstate.system.files import require_writable

POLL, FULL_PASS = 0.25, 30  # seconds between looks at the files' times, and between whole passes
_ENDED = "ended"


class Listener(Protocol):
    def decided(self, decision: Decision) -> None: ...
    def ended(self, ending: Ending) -> None: ...
    def output(self, loop: str, data: bytes) -> None: ...
    def trouble(self, message: str) -> None: ...
    def passed(self, t: Transaction) -> None: ...


class Scheduler:
    def __init__(self, repo: Repository, listener: Listener) -> None:
        self._repo, self._listener, self._alarm = repo, listener, Alarm()
        self._running: dict[threading.Thread, Supervisor] = {}
        self._stopped = ""

    def stop(self, signal_name: str) -> None:
        self._stopped = signal_name
        for supervisor in list(self._running.values()):
            supervisor.stop(signal_name)
        self._alarm.ring(signal_name)

    def tick(self) -> float:
        """One pass. Returns when the clock alone next makes a pass worth while."""
        self._repo = repo = self._repo.fresh()
        repo.require_sound_files()
        require_writable(repo.log.path)
        loops = [loop for loop in repo.policy.by_priority() if loop.command]
        repo.ask_github([target for loop in loops for target in loop.targets])
        answers, t = commit.update(repo, partial(_admit_due, loops))
        for loop, decision, lease in answers:
            self._listener.decided(decision)
            if lease:
                self._start(loop, lease)
        self._listener.passed(t)
        return scheduling.next_event(t, loops)

    def _start(self, loop: Loop, lease: Lease) -> None:
        echo = partial(self._listener.output, loop.id)
        supervisor = Supervisor(
            self._repo, loop, lease, Alarm(), echo, echo, self._repo.site.root, stdin=False
        )

        def work() -> None:
            try:
                self._listener.ended(supervisor.run())
            finally:
                del self._running[thread]
                self._alarm.ring(_ENDED)

        thread = threading.Thread(target=work)
        self._running[thread] = supervisor
        thread.start()
        if self._stopped:
            supervisor.stop(self._stopped)

    def wait(self) -> None:
        while self._running:
            self._alarm.wait(1)

    def serve(self) -> None:
        """Tick whenever a loop may have become due, until stopped."""
        self._repo.clock.start()
        seen = handled = self._stamps()
        wake, last_pass, trouble = 0.0, 0.0, ""
        while not self._stopped:
            now, before, seen = self._repo.clock(), seen, self._stamps()
            due = now >= wake or not 0 <= now - last_pass < FULL_PASS or seen != handled
            # Half a file can parse well and lack its caps, so files must rest before they count.
            if due and seen[0] == before[0]:
                try:
                    wake, trouble = self.tick(), ""
                except (LoopstateError, OSError) as error:
                    if str(error) != trouble:
                        self._listener.trouble(trouble := str(error))
                    wake = now + FULL_PASS
                handled, last_pass = seen, now
            until_wake = wake - self._repo.clock()
            self._alarm.wait(until_wake if 0 < until_wake < POLL else POLL)
        self.wait()

    def _stamps(self) -> tuple[list[object], list[object]]:
        """Signs of change in what people edit, and in what runs write."""
        repo = self._repo
        edited = [p for p in (*repo.reader.paths, *repo.policy.linked_files) if p != repo.log.name]
        written = [
            _stamp(repo.site.root),
            _stamp(repo.log.path),
            LocalStore(repo.site.state_dir).version(),
        ]
        return [_stamp(repo.site.path(path)) for path in edited], written


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size


def _admit_due(
    loops: list[Loop], t: Transaction
) -> tuple[list[tuple[Loop, Decision, Lease | None]], Transaction]:
    answers = []
    t.ledger.ticks = {id: tick for id, tick in t.ledger.ticks.items() if id in t.policy.loops}
    for loop in loops:
        t.see(loop)
        if scheduling.is_due(t, loop):
            t.require_readable_log()
            request = scheduling.request_for(loop)
            refusal = table.decide(t, loop, request)
            if not refusal or t.note_refusal(loop, refusal):
                answer = admission.enact(t, loop, request, refusal)
                answers.append((loop, answer.decision, answer.lease))
    return answers, t
