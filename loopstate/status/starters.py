"""Loops that the gate would let run, but that nothing starts."""

from __future__ import annotations

from functools import cached_property

from loopstate.decide import silence
from loopstate.decide.scheduling import Newness
from loopstate.decide.situation import Situation
from loopstate.model.clock import MINUTE
from loopstate.model.policy import Loop
from loopstate.model.reasons import traits
from loopstate.model.results import Message
from loopstate.repository.files import Repository
from loopstate.status.loop_status import Hindrance, LoopStatus

_SCHEDULERS_LATENESS = 10 * MINUTE
_START_A_SCHEDULER = "run `loopstate service add`, or start `loopstate daemon`"


class Starters:
    def __init__(self, repo: Repository, situation: Situation) -> None:
        self._repo = repo
        self._situation = situation

    def judge(self, shown: LoopStatus) -> LoopStatus:
        """Add to a status a word on the loop's starter, if that is missing or has stopped."""
        loop = self._situation.policy.loops[shown.id]
        would_run = shown.waits_for in (None, Newness.NEW) or (
            traits(shown.waits_for).is_schedule and shown.next_run
        )
        if not loop.falls_due or shown.lease or not would_run:
            return shown
        hindrance = Hindrance.NO_SCHEDULER
        heard = max(silence.last_heard(self._situation, loop), shown.last_run or 0)
        is_known = bool(shown.last_run) or self._has_asked(loop)
        why = self._why_overdue(loop, heard) if is_known else None
        if not why and (not is_known or self._ran_only_by_hand(loop)):
            why = self._why_nothing_starts(loop)
            if not loop.can_be_started:
                hindrance = Hindrance.NO_COMMAND
        if not why:
            return shown
        return shown.but(waits_for=hindrance, why=Message(why))

    def _has_asked(self, loop: Loop) -> bool:
        """Say whether anything has asked the gate about a loop.

        A state file's `Last run` does not count: it may come from a template.
        """
        ledger = self._situation.ledger
        signs = (self._situation.history.heard, ledger.heard, ledger.scheduled)
        return any(loop.id in each for each in signs)

    def _ran_only_by_hand(self, loop: Loop) -> bool:
        """Say whether only `run` has started it, and in one slot. A timer shows in its second."""
        situation = self._situation
        runs = situation.history.past(loop.id, situation.now)
        if loop.id in situation.ledger.scheduled:
            return False
        if not loop.can_be_started and not (runs and all(run.supervised for run in runs)):
            return False  # an agent or a script asks for itself
        served = {run.slot for run in runs}
        if loop.id in situation.ledger.idle:  # which remembers only the latest
            return False
        return len(served) < 2

    def _why_nothing_starts(self, loop: Loop) -> str | None:
        if loop.id in self._with_a_caller:
            return None
        if loop.can_be_started:
            return f"no scheduler has seen it, so nothing will start it; {_START_A_SCHEDULER}"
        return (
            "it has no command, hook or workflow; "
            "run `loopstate init --agent NAME`, or give it a `command` in LOOP.md"
        )

    def _why_overdue(self, loop: Loop, heard: float) -> str | None:
        situation = self._situation
        missed = next(silence.missed_slots(situation, loop, heard, _SCHEDULERS_LATENESS), None)
        if missed is None:
            return None
        fact = f"it fell due at {situation.when(missed)}, and nothing has started it"
        if loop.can_be_started:
            return f"{fact}; {_START_A_SCHEDULER}"
        return f"{fact}; it has no command, so look at the agent or the job that ran it before"

    @cached_property
    def _with_a_caller(self) -> set[str]:
        from loopstate.status import callers

        found = set(callers.gating_workflows(self._repo))
        loops = self._situation.policy.loops.values()
        without_command = {loop.id for loop in loops if not loop.can_be_started}
        if without_command - found and callers.hook_files(self._repo):
            found |= without_command
        return found
