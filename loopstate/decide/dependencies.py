"""What the loops that one comes `after` have done since its own last run."""

from __future__ import annotations

from loopstate.decide.situation import Situation
from loopstate.model.policy import Loop
from loopstate.model.runs import LOG_ROUNDING, Run


def unmet(situation: Situation, loop: Loop) -> list[str]:
    """List the loops that it still waits for."""
    return [name for name in loop.after if not _has_succeeded_since(situation, name, loop)]


def last_result_at(situation: Situation, name: str) -> float:
    """Find when a loop last ended a run or found no work. That is 0 if it never has."""
    runs = situation.history.past(name, situation.now)
    idle = situation.ledger.idle.get(name)
    return max(runs[-1].end if runs else 0, idle.at if idle else 0)


def cue(situation: Situation, loop: Loop) -> Run | None:
    """Find the run whose success calls for a run of a loop that has no cadence.

    A look that found no work holds nothing back, but is no reason to start.
    """
    if situation.ledger.run_of(loop.id) or unmet(situation, loop) or _cues_itself(situation, loop):
        return None
    news = []
    for name in loop.after:
        run = _new_success(situation, name, loop)
        if run:
            news.append(run)
    newest = max(news, key=lambda run: run.end, default=None)
    idle = situation.ledger.idle.get(loop.id)
    if newest and idle and newest.end <= idle.at:  # its own pre-flight has answered that one
        return None
    return newest


def _cues_itself(situation: Situation, loop: Loop) -> bool:
    """Say whether it is in a circle with no cadence in it, which would run without a rest."""
    earlier = list(loop.after)
    for name in earlier:
        other = situation.policy.loops.get(name)
        if other and other.only_follows:
            earlier += [each for each in other.after if each not in earlier]
    return loop.id in earlier


def _has_succeeded_since(situation: Situation, name: str, dependent: Loop) -> bool:
    """Say whether the named loop has succeeded since the dependent loop's last run.

    A look that found no work is as good as a run that found nothing to do.
    """
    runs = situation.history.past(name, situation.now)
    idle = situation.ledger.idle.get(name)
    if idle and (not runs or runs[-1].at < idle.at):
        own_runs = situation.history.served(dependent.id, situation.now)
        return not own_runs or own_runs[-1].at < idle.at
    return _new_success(situation, name, dependent) is not None


def _new_success(situation: Situation, name: str, dependent: Loop) -> Run | None:
    """Find the named loop's latest run, if it went well and is news to the dependent loop."""
    runs = situation.history.past(name, situation.now)
    if not runs or not runs[-1].went_well:
        return None
    own_runs = situation.history.served(dependent.id, situation.now)
    if own_runs and _ended_before(runs[-1], own_runs[-1]):
        return None
    return runs[-1]


def _ended_before(first: Run, second: Run) -> bool:
    """Say whether `second` started after `first` had ended. The log rounds times; leases don't."""
    if first.lease is None or second.lease is None:
        return first.end < second.at
    return first.lease < second.lease and first.end < second.at + LOG_ROUNDING
