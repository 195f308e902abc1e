"""Start the due loops' commands: once for `tick`, and again and again for `daemon`."""

from __future__ import annotations

import contextlib
import gc
import os
import threading
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Protocol

from loopstate.decide import scheduling
from loopstate.decide.scheduling import FirstSlot
from loopstate.decide.situation import Situation
from loopstate.gate.admission import Decision
from loopstate.inbox import notifier, review
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.repository.files import Repository
from loopstate.runner import due_loops, heartbeat
from loopstate.runner.answers import Ending, Ran
from loopstate.runner.due_loops import Pass
from loopstate.store.local import LocalStore
from loopstate.system import open_files
from loopstate.system.signals import Alarm

if TYPE_CHECKING:
    from loopstate.runner.last_word import LastWord

POLL, FULL_PASS = 0.25, 30  # seconds between looks at the files' times, and between whole passes
LONGEST_UNREST = 5  # seconds for which a pass waits for files that keep changing
_AN_INSTALL_TAKES = 10  # seconds
_ENDED = "ended"


class Listener(Protocol):
    def decided(self, decision: Decision) -> None: ...
    def awaits_turn(self, loop: str, occupant: str) -> None: ...
    def awaits_slot(self, first: FirstSlot) -> None: ...
    def ended(self, ending: Ending) -> None: ...
    def output(self, loop: str, data: bytes) -> None: ...
    def raw_output(self, loop: str, data: bytes) -> None: ...
    def trouble(self, message: str) -> None: ...
    def replaced(self) -> None: ...
    def passed(self, situation: Situation) -> None: ...


class Ticked(Record):
    NOT_IN_JSON = ("failed",)

    loops: list[Decision]  # a Ran for each that ran
    waiting: list[FirstSlot]
    failed: bool


class Served(Record):
    stopped: bool = True  # False if the package has been replaced, and the daemon is to start anew


class _Stamps(Record):
    """Signs of change."""

    edited: list[object]  # in what people edit
    written: list[object]  # in what runs write


class Scheduler:
    def __init__(self, repo: Repository, listener: Listener) -> None:
        self._repo = repo
        self._listener = listener
        self._alarm = Alarm()
        self._running: dict[int, Alarm] = {}  # by lease
        self._answers: dict[str, Decision] = {}  # each loop's latest
        self._awaiting_turn: dict[str, str] = {}
        self._awaiting_room: list[str] = []
        self._most_runs = open_files.make_room_for_runs()
        self._runs_ended = 0
        self._stopped_by = ""
        self._wake_at = 0.0
        self._trouble = ""  # why the last pass failed

    def stop(self, signal_name: str) -> None:
        self._stopped_by = signal_name
        for alarm in list(self._running.values()):
            alarm.ring(signal_name)
        self._alarm.ring(signal_name)

    def tick(self) -> Ticked:
        """Start each due loop once, and those that come after it, and wait for them.

        A loop that awaits another tick's run is left to a later tick, or ticks would pile up.
        """
        try:
            seen_ended = self._runs_ended
            waiting = self._pass(restores_files=True).first_slots
            while self._has_more_to_start() and self._await_an_end(seen_ended):
                seen_ended = self._runs_ended
                granted = {loop for loop, answer in self._answers.items() if answer}
                self._pass(restores_files=False, without=granted)
        finally:
            self._await_all()
        answers = list(self._answers.values())
        endings = [answer.ending for answer in answers if isinstance(answer, Ran)]
        failed = any(each and each.exit_code == 1 for each in endings)
        return Ticked(answers, waiting, failed)

    def _has_more_to_start(self) -> bool:
        """Say whether the end of one of this tick's runs may let another loop start."""
        if self._awaiting_turn or self._awaiting_room:
            return True
        granted = {loop for loop, answer in self._answers.items() if answer}
        others = [loop for loop in self._loops() if loop.id not in granted]
        return any(granted.intersection(loop.after) for loop in others)

    def serve(self) -> Served:
        """Make a pass whenever a loop may have become due, until stopped or replaced."""
        from loopstate.runner.last_word import LastWord
        from loopstate.system import package

        installed = package.stamps()
        package.load_all()
        with contextlib.closing(LastWord(self._repo)) as last_word:
            for is_time in self._times_for_a_pass():
                if package.stamps() != installed:
                    self._await_new_package(last_word)
                    break
                self._try_pass(is_time, last_word)
        self._await_all()
        return Served(stopped=bool(self._stopped_by))

    def _times_for_a_pass(self) -> Iterator[bool]:
        """Yield True when the clock calls for a pass, and False when only a change does."""
        clock = self._repo.clock
        clock.start()
        seen = handled = self._stamps()
        last_pass = 0.0
        rested_at = time.monotonic()
        ends_collected = 0
        while not self._stopped_by:
            now = clock()
            seen_before, seen = seen, self._stamps()
            is_time = now >= self._wake_at or not last_pass <= now < last_pass + FULL_PASS
            # Half a file can parse well and lack its caps, so files must rest before they count.
            # But an agent that streams into its state file must not hold up every other loop.
            if seen.edited == seen_before.edited or time.monotonic() > rested_at + LONGEST_UNREST:
                rested_at = time.monotonic()
                if is_time or seen != handled:
                    handled, last_pass = seen, now
                    self._wake_at = now + FULL_PASS
                    yield is_time
            if self._runs_ended != ends_collected:
                # The collector counts objects, and an ended run leaves few, but large ones.
                ends_collected = self._runs_ended
                gc.collect()
            until_wake = self._wake_at - clock()
            self._alarm.wait(until_wake if 0 < until_wake < POLL else POLL)

    def _try_pass(self, restores_files: bool, last_word: LastWord) -> None:
        """Make a pass, and note when the next is due. No failure ends the daemon."""
        if not os.path.isdir(self._repo.site.root):
            self._note_trouble(last_word.of_move())
            return
        try:
            situation = self._pass(restores_files).situation
            self._wake_at = scheduling.next_event(situation, self._loops())
        except (LoopstateError, OSError) as error:
            self._note_trouble(str(error))
        except Exception as error:
            self._note_trouble(last_word.of_crash(error))
        else:
            self._trouble = ""
            last_word.all_is_well(self._repo)

    def _await_new_package(self, last_word: LastWord) -> None:
        """Let the runs end, and wait until a new daemon could start, or this one is stopped."""
        from loopstate.system import package

        self._listener.replaced()
        self._await_all()
        tell_at = time.monotonic() + _AN_INSTALL_TAKES
        while not self._stopped_by:
            if not os.path.isdir(self._repo.site.root):  # the package may have been inside it
                self._note_trouble(last_word.of_move())
            elif package.loads_anew():
                return
            elif time.monotonic() > tell_at:
                self._note_trouble(last_word.of_broken_package())
            self._alarm.wait(1 if time.monotonic() < tell_at + _AN_INSTALL_TAKES else FULL_PASS)

    def _note_trouble(self, message: str) -> None:
        if message != self._trouble:
            self._listener.trouble(message)
        self._trouble = message

    def _loops(self) -> list[Loop]:
        return [loop for loop in self._repo.policy.by_priority() if loop.can_be_started]

    def _pass(self, restores_files: bool, without: set[str] | None = None) -> Pass:
        """Ask the gate about the due loops, and start those that it grants.

        A pass that an edit set off restores nothing, or it would block a `git stash pop`.
        """
        try:
            self._repo = self._repo.fresh()
            self._repo.require_sound_files()
            loops = [loop for loop in self._loops() if loop.id not in (without or ())]
            room = self._most_runs - len(self._running)
            result = due_loops.admit(self._repo, loops, restores_files, room)
        except (LoopstateError, OSError):
            if not self._repo.clock.is_ahead:
                review.review(self._repo)
            raise
        self._repo = result.repo
        for first in result.first_slots:
            if first.loop in result.newly_seen:
                self._listener.awaits_slot(first)
        for answer in result.admissions:
            self._answers[answer.decision.loop] = answer.decision
            self._listener.decided(answer.decision)
            if answer.lease:
                self._start(answer.decision, answer.lease)
        for loop, occupant in result.awaiting_turn.items():
            if loop not in self._awaiting_turn:
                self._listener.awaits_turn(loop, occupant)
        self._awaiting_turn = result.awaiting_turn
        self._awaiting_room = result.awaiting_room
        if not result.situation.history.damage:
            heartbeat.beat(self._repo, result.situation.inbox, self._repo.warn)
        self._listener.passed(result.situation)
        return result

    def _start(self, decision: Decision, lease: Lease) -> None:
        try:
            self._supervise(decision, lease)
        except Exception as error:  # as when this user may have no more threads
            from loopstate.runner import ending, last_word

            last_word.keep_traceback(self._repo, error)
            self._running.pop(lease.number, None)
            self._note_end(decision, ending.finish_unstarted(self._repo, lease, error))

    def _supervise(self, decision: Decision, lease: Lease) -> None:
        from loopstate.runner.execution import Job
        from loopstate.runner.supervisor import Supervisor  # most ticks start nothing

        out = partial(self._listener.output, lease.holder)
        err = partial(self._listener.raw_output, lease.holder)
        job = Job(self._repo.policy.loop(lease.holder), lease, out, err, self._repo.site.root)
        alarm = self._running[lease.number] = Alarm()
        supervisor = Supervisor(self._repo, job, alarm)

        def work() -> None:
            try:
                self._note_end(decision, supervisor.run())
            finally:
                self._runs_ended += 1
                del self._running[lease.number]
                self._alarm.ring(_ENDED)

        if self._stopped_by:
            alarm.ring(self._stopped_by)
        threading.Thread(target=work).start()

    def _note_end(self, decision: Decision, ending: Ending) -> None:
        self._answers[ending.loop] = Ran.of(decision, ending)
        self._listener.ended(ending)

    def _await_an_end(self, ended_before: int) -> bool:
        """Wait until one more of our runs has ended.

        Return False if no run of ours is left to end, or if we are to stop.
        """
        while self._running and self._runs_ended == ended_before:
            self._alarm.wait(1)
        return self._runs_ended != ended_before and not self._stopped_by

    def _await_all(self) -> None:
        while self._running:
            self._alarm.wait(1)
        heartbeat.await_end()
        notifier.await_senders()

    def _stamps(self) -> _Stamps:
        repo = self._repo
        paths = [*repo.reader.paths, *repo.policy.linked_files]
        return _Stamps(
            edited=[_stamp(repo.site.path(path)) for path in paths if path != repo.log.name],
            written=[
                _stamp(repo.site.root),
                _stamp(repo.log.path),
                LocalStore(repo.site.state_dir).changed_at(),
                self._runs_ended,
            ],
        )


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size
