"""Start the due loops' commands: once for `tick`, and again and again for `daemon`."""

from __future__ import annotations

import gc
import os
import time

from loopstate.inbox import notifier
from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.repository.files import Repository
from loopstate.runner import heartbeat
from loopstate.runner.due_loops import Pass
from loopstate.runner.passes import Listener, Passes, Ticked
from loopstate.system import open_files
from loopstate.system.signals import Alarm

POLL, FULL_PASS = 0.25, 30  # seconds between looks at the files' times, and between whole passes
_AN_INSTALL_TAKES = 10  # seconds


class Served(Record):
    stopped: bool = True  # False if the package has been replaced, and the daemon is to start anew


class Rounds:
    """Passes over some repositories, which take turns for the room that there is."""

    def __init__(self) -> None:
        self._all: list[Passes] = []
        self._alarm = Alarm()
        self._most_runs = open_files.make_room_for_runs()
        self._stopped_by = ""

    def stop(self, signal_name: str) -> None:
        self._stopped_by = signal_name
        for each in list(self._all):
            each.stop(signal_name)
        self._alarm.ring(signal_name)

    def _pace(self) -> tuple[float, float]:
        return POLL, FULL_PASS

    def _keep_up(self) -> None:
        """Learn which repositories there are to serve now."""

    def _pass(self, one: Passes, restores_files: bool, at_most: int) -> Pass | None:
        return one.attempt(restores_files, at_most)

    def _tick(self) -> None:
        """Start each due loop once, and those that come after it, and wait for them.

        A loop that awaits another tick's run is left to a later tick, or ticks would pile up.
        """
        try:
            seen_ended = self._ends
            self._round(dict.fromkeys(self._all, True))
            while self._those_with_more_to_start() and self._await_an_end(seen_ended):
                seen_ended = self._ends
                for each in self._all:
                    each.passed_over = each.granted
                self._round(dict.fromkeys(self._those_with_more_to_start(), False))
        finally:
            self._await_all()

    def _those_with_more_to_start(self) -> list[Passes]:
        return [each for each in self._all if each.has_more_to_start()]

    def _round(self, called: dict[Passes, bool]) -> None:
        """Make the passes that are called for, each of which may restore files or not.

        Of several repositories, each first says what it has waiting. They then take turns, and
        start one run each time.
        """
        is_alone = len(self._all) == 1
        waiting = [each for each in self._all if each.is_at_rest]
        for each, restores_files in called.items():
            result = self._pass(each, restores_files, self._room if is_alone else 0)
            if is_alone and not _got_on(result):
                return
        while not self._stopped_by:
            waiting = [each for each in waiting if each.place_in_line]
            if not waiting:
                return
            first = min(waiting, key=lambda each: each.place_in_line or ())
            result = self._pass(first, False, self._room if is_alone else min(1, self._room))
            if result and result.is_machine_full:
                return
            if not _got_on(result):
                waiting.remove(first)

    @property
    def _room(self) -> int:
        """How many further runs this process has the open files for."""
        return self._most_runs - sum(len(each.running) for each in self._all)

    @property
    def _ends(self) -> int:
        return sum(each.ends for each in self._all)

    @property
    def _has_runs(self) -> bool:
        return any(each.running for each in self._all)

    def _serve(self) -> Served:
        """Make a pass whenever a loop may have become due, until stopped or replaced."""
        from loopstate.system import package

        installed = package.stamps()
        package.load_all()
        ends_collected = 0
        poll, full_pass = self._pace()
        try:
            while not self._stopped_by:
                self._keep_up()
                calls = {each: each.call_for_a_pass(full_pass) for each in self._all}
                called = {each: call for each, call in calls.items() if call is not None}
                if called and package.stamps() != installed:
                    self._await_new_package()
                    break
                if called:
                    for each in self._all:
                        each.passed_over = set()
                    self._round(called)
                if self._ends != ends_collected:
                    # The collector counts objects, and an ended run leaves few, but large ones.
                    ends_collected = self._ends
                    gc.collect()
                waits = [each.seconds_to_wake for each in self._all]
                self._alarm.wait(min([poll, *(wait for wait in waits if wait > 0)]))
        finally:
            self._await_all()
        return Served(stopped=bool(self._stopped_by))

    def _await_new_package(self) -> None:
        """Let the runs end, and wait until a new daemon could start, or this one is stopped."""
        from loopstate.system import package

        teller = self._all[0]
        assert teller.last_word
        teller.listener.replaced()
        self._await_all()
        tell_at = time.monotonic() + _AN_INSTALL_TAKES
        while not self._stopped_by:
            if package.loads_anew():
                return
            if not os.path.isdir(teller.repo.site.root):  # the package may have been inside it
                teller.note_trouble(teller.last_word.of_move())
            elif time.monotonic() > tell_at:
                teller.note_trouble(teller.last_word.of_broken_package())
            self._alarm.wait(1 if time.monotonic() < tell_at + _AN_INSTALL_TAKES else FULL_PASS)
            self._keep_up()

    def _await_an_end(self, ended_before: int) -> bool:
        """Wait until one more of our runs has ended.

        Return False if no run of ours is left to end, or if we are to stop.
        """
        while self._has_runs and self._ends == ended_before:
            self._alarm.wait(1)
        return self._ends != ended_before and not self._stopped_by

    def _await_all(self) -> None:
        while self._has_runs:
            self._alarm.wait(1)
        heartbeat.await_end()
        notifier.await_senders()


def _got_on(result: Pass | None) -> bool:
    """Say whether a pass has decided a loop, and has room for those that it left waiting."""
    return result is not None and bool(result.decided) and result.has_room


class Scheduler(Rounds):
    """The scheduler of one repository."""

    def __init__(self, repo: Repository, listener: Listener) -> None:
        super().__init__()
        self._own = Passes(repo, listener, self._alarm)
        self._all = [self._own]

    def tick(self) -> Ticked:
        self._tick()
        return self._own.ticked()

    def serve(self) -> Served:
        from loopstate.runner.last_word import LastWord

        self._own.repo.clock.start()
        self._own.last_word = LastWord(self._own.repo)
        try:
            return self._serve()
        finally:
            self._own.last_word.close()

    def _pass(self, one: Passes, restores_files: bool, at_most: int) -> Pass | None:
        if one.last_word:  # no failure ends a daemon
            return one.attempt(restores_files, at_most)
        return one.make(restores_files, at_most)

    def _keep_up(self) -> None:
        last_word = self._own.last_word
        if self._own.trouble and last_word and last_word.is_deleted():
            last_word.of_move()
            self.stop("SIGTERM")
            raise LoopstateError(f"{self._own.repo.site.root} is deleted, so the daemon has ended")
