"""The scheduler of all listed repositories, for `tick --all` and `daemon --all`."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import Protocol

from loopstate.inbox import channels
from loopstate.machine import folders, settings
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import ItemKind, Notice
from loopstate.read.site import find_site
from loopstate.repository.files import Repository
from loopstate.runner.due_loops import Pass
from loopstate.runner.last_word import LastWord
from loopstate.runner.passes import Listener, Passes, Ticked
from loopstate.runner.scheduler import Rounds, Served
from loopstate.system import files
from loopstate.system.clock import Clock

POLL, FULL_PASS = 2, 60  # seconds, so that twenty repositories cost no more than a few
PATIENCE = 10  # seconds for which the others wait for one repository's pass


class MachineListener(Protocol):
    def of(self, repo: Repository) -> Listener: ...
    def trouble(self, message: str) -> None: ...


class MachineScheduler(Rounds):
    def __init__(
        self, clock: Clock, listener: MachineListener, at_each_look: Callable[[], object] = list
    ) -> None:
        super().__init__()
        self._clock = clock
        self._listener = listener
        self._at_each_look = at_each_look
        self._listed: dict[str, Passes] = {}  # by root
        self._unopened: dict[str, str] = {}  # by root: why
        self._slow: dict[Passes, threading.Thread] = {}  # whose passes are under way
        self._roots: list[str] = []
        self._settings_read_at = -1
        self._is_a_daemon = False

    def tick(self) -> dict[str, Ticked | str]:
        """Tick each repository, and give its result or its trouble."""
        self._keep_up()
        self._tick()
        results: dict[str, Ticked | str] = {}
        for root in self._roots:
            one = self._listed.get(root)
            results[root] = (one.trouble or one.ticked()) if one else self._unopened[root]
        return results

    def serve(self) -> Served:
        self._is_a_daemon = True
        self._clock.start()
        return self._serve()

    def _pace(self) -> tuple[float, float]:
        return POLL, FULL_PASS

    def _keep_up(self) -> None:
        self._at_each_look()
        changed_at = files.changed_at(folders.settings_file())
        if changed_at != self._settings_read_at:
            self._settings_read_at = changed_at
            self._roots = settings.load().repositories
        for root in self._roots:
            if root not in self._listed:
                self._open(root)
        for root, one in list(self._listed.items()):
            if root not in self._roots and not one.running and not self._is_busy(one):
                del self._listed[root]
                if one.last_word:
                    one.last_word.close()
        self._all = list(self._listed.values())

    def _open(self, root: str) -> None:
        try:
            repo = Repository(find_site(root), self._clock)
            one = Passes(repo, self._listener.of(repo), self._alarm)
            one.last_word = LastWord(repo) if self._is_a_daemon else None
        except Exception as error:  # one repository stops no other
            self._note_unopened(root, str(error) or type(error).__name__)
            return
        self._unopened.pop(root, None)
        self._listed[root] = one

    def _note_unopened(self, root: str, why: str) -> None:
        if root not in self._unopened:
            self._listener.trouble(why)
            step = f"Mend that, or take it out of {folders.settings_file()}."
            notice = Notice(ItemKind.DAEMON, root, f"No loop of {root} can run: {why}", step)
            with contextlib.suppress(LoopstateError, OSError):
                if self._is_a_daemon:  # a tick would tell it each minute
                    channels.send_about_the_machine(root, notice, self._clock())
        self._unopened[root] = why

    def _is_busy(self, one: Passes) -> bool:
        if one in self._slow and not self._slow[one].is_alive():
            del self._slow[one]
        return one in self._slow

    def _pass(self, one: Passes, restores_files: bool, at_most: int) -> Pass | None:
        """Make a pass in a thread. If a lock or a remote holds it up, the others go on."""
        if self._is_busy(one) or not any(self._listed.get(root) is one for root in self._roots):
            return None  # one that is no longer listed only ends its runs
        results: list[Pass | None] = []

        def work() -> None:
            results.append(one.attempt(restores_files, at_most))
            if one in self._slow:
                one.ends += 1  # so that what it has left waiting gets its turn
                self._alarm.ring("passed")

        thread = threading.Thread(target=work)
        thread.start()
        thread.join(PATIENCE)
        if results:
            return results[0]
        self._slow[one] = thread
        return None

    def _those_with_more_to_start(self) -> list[Passes]:
        return [each for each in self._all if each in self._slow or each.has_more_to_start()]

    @property
    def _has_runs(self) -> bool:
        return any(self._is_busy(each) or each.running for each in self._all)
