"""A small process that follows one hook tick, for the endings that fire no hook.

It finishes the run when the client dies or the transcript shows the turn to be over, and renews
the lease for as long as tokens are being spent. It ends with the tick.
"""

from __future__ import annotations

import contextlib
import subprocess
import sys
import time

from loopstate.agents import clients, hooked_end, hooked_run
from loopstate.agents.hooked_run import HookedRun
from loopstate.agents.memory import Memory
from loopstate.gate import allowances
from loopstate.model.clock import HOUR, MINUTE
from loopstate.model.errors import LoopstateError
from loopstate.model.site import Site
from loopstate.read.site import find_site
from loopstate.repository.files import Repository
from loopstate.system.clock import Clock

_LOOK_EVERY, _RENEW_EVERY = 0.5, 30  # seconds
_QUIET_MEANS_OVER = 5 * MINUTE  # after its last words, should the transcript not say
_GIVES_UP_AFTER = 2 * HOUR  # of silence, by when the lease has run out


def start(site: Site, session: str, lease: int) -> None:
    with contextlib.suppress(OSError):  # the hooks still finish every tick that they hear of
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, site.root, session, str(lease)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


class Watcher:
    def __init__(self, memory: Memory, lease: int) -> None:
        self._memory = memory
        self._lease = lease
        self._spent = self._reserved = 0
        self._active_at = self._renewed_at = time.time()

    def watch(self) -> None:
        while time.time() < self._active_at + _GIVES_UP_AFTER:
            time.sleep(_LOOK_EVERY)
            if not self._tick():  # asked first, because taking the lock would make its file again
                return
            with contextlib.suppress(LoopstateError, OSError), self._memory.lock():
                self._look()

    def _tick(self) -> HookedRun | None:
        tick = hooked_run.load(self._memory.run_file)
        if tick and tick.lease == self._lease:
            return tick
        return None

    def _look(self) -> None:
        tick = self._tick()
        if not tick:
            return
        tick.transcripts.catch_up()
        hooked_run.save(self._memory.run_file, tick)
        if tick.transcripts.bill.counted > self._spent:
            self._spent, self._active_at = tick.transcripts.bill.counted, time.time()
        if self._is_over(tick):
            hooked_end.finish(self._repository(), self._memory, tick)
        elif self._spent > self._reserved and time.time() > self._renewed_at + _RENEW_EVERY:
            self._reserved, self._renewed_at = self._spent, time.time()
            price = tick.transcripts.bill.usd
            allowances.reserve(self._repository(), tick.loop, tick.lease, self._spent, price)

    def _is_over(self, tick: HookedRun) -> bool:
        if not tick.client or not clients.is_alive(tick.client):
            return True
        end = tick.transcripts.end
        if end and (end.fault or end.interrupted):
            return True
        if tick.running_tasks or not (tick.stopped_at or tick.result):
            return False
        if end and (end.at or 0) >= (tick.stopped_at or 0):
            return True
        return time.time() > max(self._active_at, tick.stopped_at or 0) + _QUIET_MEANS_OVER

    def _repository(self) -> Repository:
        return Repository(self._memory.site, Clock())


if __name__ == "__main__":
    _, root, session, number = sys.argv
    Watcher(Memory(find_site(root), session), int(number)).watch()
