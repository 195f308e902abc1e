"""While a command runs: renew its lease, and find out when it has lost the right to go on."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable
from functools import partial

from loopstate.agents.readings import QuotaSeen
from loopstate.agents.usage import Usage
from loopstate.decide import leases, pauses
from loopstate.decide.budget import Allowance
from loopstate.decide.situation import Situation
from loopstate.gate import allowances
from loopstate.machine import quota
from loopstate.model.caps import Period
from loopstate.model.clock import DAY, HOUR
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.machine import Quota
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.terms import AgentName, Reason
from loopstate.model.wording import one_line
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system import keeper
from loopstate.system.file_locks import sign_of_life
from loopstate.system.polling import tries

LOOK_EVERY, LOOK_EVERY_SHARED = 0.5, 10  # seconds between looks at the ledger
_SHARE_OF_A_CORE = 1 / 3  # that all of this process's watches may take together
_UNTOLD_RESET, _LATEST_RESET = 5 * HOUR, 32 * DAY  # from a reading of the quota

_watches: set[LeaseWatch] = set()


class Stop(Record):
    """Why a command must not go on."""

    reason: Reason
    why: str


class LeaseWatch:
    """A watch on a run's lease.

    It has a thread of its own, because a remote or a lock can keep it waiting.
    """

    def __init__(
        self, repo: Repository, loop: Loop, lease: Lease, usage: Usage, stop: Callable[[Stop], None]
    ) -> None:
        self.lease = lease
        self.allowance = Allowance(loop.max_tokens_per_run)  # until the first look
        self.trouble = ""  # why the last look failed
        self._repo = repo
        self._loop = loop
        self._usage = usage
        self._counted = 0  # tokens, at the last renewal
        self._kept_quotas: dict[tuple[AgentName, str], QuotaSeen] = {}
        self._stop = stop
        self._answered_at = self._asked_here_at = time.monotonic()
        usual = LOOK_EVERY_SHARED if repo.shares_ledger else LOOK_EVERY
        self._every = min(usual, lease.ttl / 4)
        self._look_takes = 0.0  # seconds of the processor
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()
        _watches.add(self)

    def __exit__(self, *_: object) -> None:
        _watches.discard(self)
        self._done.set()
        self._thread.join()
        with contextlib.suppress(LoopstateError, OSError):
            self._keep_quotas()

    @property
    def seconds_left(self) -> float:
        return (self.lease.expires or 0) - self._repo.clock()

    def await_word_after_sleep(self, margin: float) -> None:
        """If the lease ran out while the machine slept, wait until it is renewed or lost.

        The command is suspended meanwhile, and the network may need a while to come back.
        """
        sign = sign_of_life(self._repo.site.state_dir, self.lease.id)
        for _ in tries(keeper.AFTER_SLEEP, pause=0.05):
            if self.seconds_left > margin or not self._thread.is_alive():
                return
            if not sign.keepers_note()[2]:  # the keeper was awake, and has ended the command
                return

    @property
    def _least_gap(self) -> float:
        """The time between looks at which very many runs still leave the scheduler time to work."""
        return min(self._look_takes * len(_watches) / _SHARE_OF_A_CORE, self.lease.ttl / 4)

    def pause_known_here(self) -> Stop | None:
        """Look for a pause in this clone, if the ledger has not answered lately.

        A pause made in this clone holds at once, however far off or broken the ledger is.
        """
        now = time.monotonic()
        if now - self._answered_at < 2 * max(LOOK_EVERY, self._least_gap):
            return None  # the ledger has only just been asked
        if now - self._asked_here_at < self._least_gap:
            return None
        self._asked_here_at = now
        try:
            return self._pause_in(views.pauses_only(self._repo.fresh()))
        except (LoopstateError, OSError):
            return None

    def _watch(self) -> None:
        pause = min(self._every, 0.1)  # soon, since the first look finds the cap
        while not self._done.wait(pause):
            began = time.thread_time()
            try:
                answer = self._look()
            except (LoopstateError, OSError) as error:
                # A half-saved file or a remote that is away: go on for as long as the lease lasts.
                self.trouble = str(error)
                continue
            finally:
                self._look_takes = time.thread_time() - began
                pause = max(self._every, self._least_gap)
            if isinstance(answer, Stop):
                self._stop(answer)
                return
            self.lease = answer
            self._answered_at = time.monotonic()

    def _look(self) -> Lease | Stop:
        with contextlib.suppress(LoopstateError, OSError):
            self._keep_quotas()
        repo = self._repo.fresh()
        is_aging = self.seconds_left < self.lease.ttl * 2 / 3
        # Cache reads cost dollars and count as no tokens, so a reservation may not cover them.
        covered = self._counted if self.allowance.usd else max(self._counted, self.lease.reserved)
        if is_aging or self._usage.counted > covered:
            return commit.update(repo, partial(self._renew, repo))
        return views.look(repo, partial(self._inspect, repo))

    def _keep_quotas(self) -> None:
        """Keep what the agent has printed of its quota, so that the next decision has it."""
        seen, now = dict(self._usage.quotas), self._repo.clock()
        readings = []
        for (agent, window), each in seen.items():
            if each is not self._kept_quotas.get((agent, window)):
                ends = min(each.resets_at or now + _UNTOLD_RESET, now + _LATEST_RESET)
                name = one_line(window, 40)
                readings.append(Quota(agent, name, each.used, ends, now, each.is_overage))
        if readings:
            with commit.write_lock(self._repo):
                quota.keep(self._repo.site.state_dir, readings)
        self._kept_quotas = seen

    def _inspect(self, repo: Repository, situation: Transaction) -> Lease | Stop:
        lease = situation.ledger.run_of(self._loop.id, self.lease.number)
        if not lease or not lease.live(situation.now) or lease.cancelled:
            why = leases.why_ended(situation, self._loop.id, self.lease.number)
            return Stop(Reason.CANCELLED if lease and lease.cancelled else Reason.LEASE_LOST, why)
        loop = situation.policy.loops.get(self._loop.id, self._loop)
        allowed = allowances.of_run(repo, situation, loop, lease)
        today = Period.DAY.bounds(situation.now, situation.machine.tz)[0]
        if situation.machine.settings.caps and lease.started < today:
            allowed = allowed.within(self.allowance)  # it is charged to the day on which it began
        self.allowance = allowed
        return self._pause_in(situation) or lease

    def _pause_in(self, situation: Situation) -> Stop | None:
        refusal = pauses.refusal(situation, situation.policy.loops.get(self._loop.id, self._loop))
        return Stop(Reason.PAUSED, refusal.headline) if refusal else None

    def _renew(self, repo: Repository, transaction: Transaction) -> Lease | Stop:
        transaction.spares_checkout = True
        lease = self._inspect(repo, transaction)
        if isinstance(lease, Stop):
            return lease
        self._counted = self._usage.counted
        return allowances.renew(repo, transaction, lease, self._counted, lambda: self._usage.cost)
