"""A small process that follows one hooked run, for the endings that fire no hook.

It finishes the run when the client dies or the transcript shows the turn to be over, and renews
the lease for as long as tokens are being spent. It ends with that run.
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
    with contextlib.suppress(OSError):  # the hooks still finish every run that they hear of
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
            # Asked first, because taking the lock would make its file again.
            if not self._hooked_run():
                return
            with contextlib.suppress(LoopstateError, OSError), self._memory.lock():
                self._look()

    def _hooked_run(self) -> HookedRun | None:
        hooked = hooked_run.load(self._memory.run_file)
        if hooked and hooked.lease == self._lease:
            return hooked
        return None

    def _look(self) -> None:
        hooked = self._hooked_run()
        if not hooked:
            return
        hooked.transcripts.catch_up()
        hooked_run.save(self._memory.run_file, hooked)
        if hooked.transcripts.bill.counted > self._spent:
            self._spent, self._active_at = hooked.transcripts.bill.counted, time.time()
        if self._is_over(hooked):
            hooked_end.finish(self._repository(), self._memory, hooked)
        elif self._spent > self._reserved and time.time() > self._renewed_at + _RENEW_EVERY:
            self._reserved, self._renewed_at = self._spent, time.time()
            price = hooked.transcripts.bill.usd
            allowances.reserve(self._repository(), hooked.loop, hooked.lease, self._spent, price)

    def _is_over(self, hooked: HookedRun) -> bool:
        if not hooked.client or not clients.is_alive(hooked.client):
            return True
        end = hooked.transcripts.end
        if end and (end.fault or end.interrupted):
            return True
        if hooked.running_tasks or not (hooked.stopped_at or hooked.result):
            return False
        if end and (end.at or 0) >= (hooked.stopped_at or 0):
            return True
        return time.time() > max(self._active_at, hooked.stopped_at or 0) + _QUIET_MEANS_OVER

    def _repository(self) -> Repository:
        return Repository(self._memory.site, Clock())


if __name__ == "__main__":
    _, root, session, number = sys.argv
    Watcher(Memory(find_site(root), session), int(number)).watch()
