"""How many runs the scheduler may have going, and whose turn it is when they cannot all start."""

from __future__ import annotations

from loopstate.decide import slots
from loopstate.decide.situation import Situation
from loopstate.model.policy import Loop, Policy


def in_the_repository(situation: Situation, running: int) -> int:
    """Count the further runs that a repository's `max_running` allows."""
    limit = situation.policy.max_running
    if "max_running" not in situation.policy.places:
        limit = situation.machine.settings.max_running or limit
    return limit - running


def on_the_machine(situation: Situation, running: int) -> int | None:
    """Do the same for the machine's, if the repository is listed. `running` are its own runs."""
    if not situation.machine.listed_as:
        return None
    limit = situation.machine.settings.max_running or Policy.max_running
    return limit - running - len(situation.elsewhere.running)


def place_in_line(situation: Situation, waiting: list[Loop]) -> tuple[float, int, float]:
    """Give a key by which the repositories that have loops waiting are put in order.

    First comes the one that has waited longest with no run, so none starves. Of those whose loops
    fell due together, the one with the highest loop does.
    """
    starts = [run.at for run in situation.ledger_runs]
    starts += [lease.started for lease in situation.ledger.runs]
    last_start = max((at for at in starts if at <= situation.now), default=0)
    due_since = min((_due_since(situation, loop) for loop in waiting), default=situation.now)
    rank = min((situation.policy.rank(loop.id) for loop in waiting), default=0)
    return max(last_start, due_since), rank, last_start


def _due_since(situation: Situation, loop: Loop) -> float:
    """Find a loop's first slot that has had no run. With no cadence, its repository's turn does."""
    if not loop.cadence:
        return 0
    served = slots.last_served(situation, loop)
    if served is None:
        memory = situation.ledger.scheduled.get(loop.id)
        served = (memory.first_seen if memory else situation.now) - 1
    return loop.cadence.following(served, situation.tz) or situation.now
