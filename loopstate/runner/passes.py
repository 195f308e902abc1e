"""One repository under the scheduler: its passes, and the runs that they start."""

from __future__ import annotations

import os
import threading
import time
from functools import partial
from typing import TYPE_CHECKING, Protocol

from loopstate.decide import room, scheduling
from loopstate.decide.scheduling import FirstSlot
from loopstate.decide.situation import Situation
from loopstate.gate.admission import Decision
from loopstate.inbox import review
from loopstate.machine import folders, switch
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.repository.files import Repository
from loopstate.runner import due_loops, heartbeat
from loopstate.runner.answers import Ending, Ran
from loopstate.runner.due_loops import Pass
from loopstate.store.local import LocalStore
from loopstate.system.file_locks import sign_of_life
from loopstate.system.polling import tries
from loopstate.system.signals import Alarm

if TYPE_CHECKING:
    from loopstate.runner.last_word import LastWord

LONGEST_UNREST = 5  # seconds for which a pass waits for files that keep changing
_ENDED = "ended"


class Listener(Protocol):
    def decided(self, decision: Decision) -> None: ...
    def awaits_turn(self, loop: str, occupant: str) -> None: ...
    def awaits_room(self, loop: str, on_the_machine: bool) -> None: ...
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


class _Stamps(Record):
    """Signs of change."""

    edited: list[object]  # in what people edit
    written: list[object]  # in what runs write


class Passes:
    def __init__(self, repo: Repository, listener: Listener, alarm: Alarm) -> None:
        """Take a repository on. `alarm` is rung when one of its runs ends."""
        self.repo = repo
        self.listener = listener
        self.running: dict[int, Alarm] = {}  # by lease
        self.ends = 0  # of its runs, and of whatever else may let a loop start
        self.passed_over: set[str] = set()  # the loops that the next pass leaves out
        self.place_in_line: tuple[float, int, float] | None = None  # if a loop awaits room
        self.last_word: LastWord | None = None  # of a daemon
        self.trouble = ""  # why the last pass failed
        self._alarm = alarm
        self._answers: dict[str, Decision] = {}  # each loop's latest
        self._first_slots: list[FirstSlot] | None = None
        self._awaiting_turn: dict[str, str] = {}
        self._told_of_no_room: set[str] = set()
        self._stopped_by = ""
        self._seen = self._handled = self._stamps()
        self._rested_at = time.monotonic()
        self._last_pass = self._wake_at = 0.0

    def stop(self, signal_name: str) -> None:
        self._stopped_by = signal_name
        for alarm in list(self.running.values()):
            alarm.ring(signal_name)

    @property
    def granted(self) -> set[str]:
        return {loop for loop, answer in list(self._answers.items()) if answer}

    def ticked(self) -> Ticked:
        answers = list(self._answers.values())
        endings = [answer.ending for answer in answers if isinstance(answer, Ran)]
        failed = any(each and each.exit_code == 1 for each in endings)
        return Ticked(answers, self._first_slots or [], failed)

    def has_more_to_start(self) -> bool:
        """Say whether the end of one of a tick's runs may let another loop start."""
        if self._awaiting_turn or self.place_in_line:
            return True
        granted = self.granted
        others = [loop for loop in self._loops() if loop.id not in granted]
        return any(granted.intersection(loop.after) for loop in others)

    def call_for_a_pass(self, at_least_every: float) -> bool | None:
        """Give True if the clock calls for a pass, False if only a change does, and else None."""
        now = self.repo.clock()
        seen_before, self._seen = self._seen, self._stamps()
        # Half a file can parse well and lack its caps, so files must rest before they count.
        # But an agent that streams into its state file must not hold up every other loop.
        is_restless = self._seen.edited != seen_before.edited
        if is_restless and time.monotonic() <= self._rested_at + LONGEST_UNREST:
            return None
        self._rested_at = time.monotonic()
        is_recent = self._last_pass <= now < self._last_pass + at_least_every
        is_time = now >= self._wake_at or not is_recent
        if not is_time and self._seen == self._handled:
            return None
        self._handled, self._last_pass = self._seen, now
        self._wake_at = now + at_least_every
        return is_time

    @property
    def is_at_rest(self) -> bool:
        """Whether its files are as a pass has been called for."""
        return self._seen.edited == self._handled.edited

    @property
    def seconds_to_wake(self) -> float:
        return self._wake_at - self.repo.clock()

    def attempt(self, restores_files: bool, at_most: int) -> Pass | None:
        """Make a pass, and note when the next is due. A failure is told, and not raised."""
        if self.last_word and not os.path.isdir(self.repo.site.root):
            self.note_trouble(self.last_word.of_move())
            return None
        try:
            result = self.make(restores_files, at_most)
            self._wake_at = scheduling.next_event(result.situation, self._loops())
        except (LoopstateError, OSError) as error:
            self.note_trouble(str(error))
            return None
        except Exception as error:
            from loopstate.runner import last_word

            told = self.last_word.of_crash(error) if self.last_word else ""
            self.note_trouble(told or last_word.crash_in_words(self.repo, error))
            return None
        self.trouble = ""
        if self.last_word:
            self.last_word.all_is_well(self.repo)
        return result

    def note_trouble(self, message: str) -> None:
        if message != self.trouble:
            self.listener.trouble(message)
        self.trouble = message
        self.place_in_line = None

    def _loops(self) -> list[Loop]:
        return [loop for loop in self.repo.policy.by_priority() if loop.can_be_started]

    def make(self, restores_files: bool, at_most: int) -> Pass:
        """Ask the gate about the due loops, and start those that it grants.

        A pass that an edit set off restores nothing, or it would block a `git stash pop`.
        """
        try:
            self.repo = self.repo.fresh()
            self.repo.require_sound_files()
            loops = [loop for loop in self._loops() if loop.id not in self.passed_over]
            result = due_loops.admit(self.repo, loops, restores_files, at_most)
        except (LoopstateError, OSError):
            if not self.repo.clock.is_ahead:
                review.review(self.repo)
            raise
        self.repo = result.repo
        self.passed_over.update(result.decided)
        if self._first_slots is None:
            self._first_slots = result.first_slots
        for first in result.first_slots:
            if first.loop in result.newly_seen:
                self.listener.awaits_slot(first)
        for answer in result.admissions:
            self._answers[answer.decision.loop] = answer.decision
            self.listener.decided(answer.decision)
            if answer.lease:
                self._start(answer.decision, answer.lease)
        self._note_those_waiting(result)
        if not result.situation.history.damage:
            heartbeat.beat(self.repo, result.situation.inbox, self.repo.warn)
        self.listener.passed(result.situation)
        return result

    def _note_those_waiting(self, result: Pass) -> None:
        for loop, occupant in result.awaiting_turn.items():
            if loop not in self._awaiting_turn:
                self.listener.awaits_turn(loop, occupant)
        self._awaiting_turn = result.awaiting_turn
        self._told_of_no_room.intersection_update(result.awaiting_room)
        for loop in result.awaiting_room:
            if not result.has_room and loop not in self._told_of_no_room:
                self._told_of_no_room.add(loop)
                self.listener.awaits_room(loop, result.is_machine_full)
        waiting = [self.repo.policy.loops[loop] for loop in result.awaiting_room]
        self.place_in_line = room.place_in_line(result.situation, waiting) if waiting else None

    def _start(self, decision: Decision, lease: Lease) -> None:
        try:
            self._supervise(decision, lease)
        except Exception as error:  # as when this user may have no more threads
            self.running.pop(lease.number, None)
            self._note_end(decision, self._give_up(lease, error))

    def _give_up(self, lease: Lease, error: Exception) -> Ending:
        from loopstate.runner import ending, last_word

        last_word.keep_traceback(self.repo, error)
        return ending.finish_unsupervised(self.repo, lease, error)

    def _supervise(self, decision: Decision, lease: Lease) -> None:
        from loopstate.runner.execution import Job
        from loopstate.runner.supervisor import Supervisor  # most ticks start nothing

        out = partial(self.listener.output, lease.holder)
        err = partial(self.listener.raw_output, lease.holder)
        job = Job(self.repo.policy.loop(lease.holder), lease, out, err, self.repo.site.root)
        alarm = self.running[lease.number] = Alarm()
        supervisor = Supervisor(self.repo, job, alarm)

        def run() -> Ending:
            try:
                return supervisor.run()
            except Exception as error:  # or it would end this thread with a bare traceback
                return self._give_up(lease, error)

        def work() -> None:
            try:
                self._note_end(decision, run())
            finally:
                self.ends += 1
                del self.running[lease.number]
                self._alarm.ring(_ENDED)

        if self._stopped_by:
            alarm.ring(self._stopped_by)
        threading.Thread(target=work).start()
        # The next pass tells our runs from another machine's by their signs of life.
        sign = sign_of_life(self.repo.site.state_dir, lease.id)
        for _ in tries(patience=1, pause=0.005) if self.repo.shares_ledger else ():
            if os.path.exists(sign.path) or lease.number not in self.running:
                break

    def _note_end(self, decision: Decision, ending: Ending) -> None:
        self._answers[ending.loop] = Ran.of(decision, ending)
        self.listener.ended(ending)

    def _stamps(self) -> _Stamps:
        repo = self.repo
        paths = [*repo.reader.paths, *repo.policy.linked_files]
        edited = [repo.site.path(path) for path in paths if path != repo.log.name]
        written = [repo.site.root, repo.log.path, LocalStore(repo.site.state_dir).path]
        return _Stamps(
            edited=[*map(_stamp, edited), _stamp(folders.settings_file())],
            written=[*map(_stamp, written), _stamp(switch.path()), self.ends],
        )


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size
