"""The circuit breaker: stop a loop that keeps failing, or keeps trying one target in vain."""

from __future__ import annotations

import re

from loopstate.decide.situation import Situation, Trip
from loopstate.model.clock import DAY, MINUTE
from loopstate.model.history import Attempt
from loopstate.model.names import ATTEMPTS_FILE
from loopstate.model.notes import EVERY_LOOP, Attempts, Trial
from loopstate.model.policy import Policy
from loopstate.model.runs import UNFINISHED, Run
from loopstate.model.terms import Outcome

_CLOCK_SLACK = MINUTE


def open_for(situation: Situation, loop: str, targets: list[str]) -> list[Trip]:
    """The open breakers that stop this loop from working on these targets."""
    trips = _failing(situation, loop)
    for target in targets:
        trips += _spinning(situation, target, loop)
    names = situation.links.names_of_all(targets)
    for trip in _in_files(situation, situation.ledger.dismissed_evidence):
        if trip.target:
            applies = trip.target.casefold() in names
        else:
            applies = trip.loop in (loop, EVERY_LOOP)
        if applies:
            trips.append(trip)
    return trips


def all_open(situation: Situation) -> list[Trip]:
    trips = []
    for loop in situation.policy.loops:
        trips += _failing(situation, loop)
    for target in situation.history.attempts:
        trips += _spinning(situation, target, EVERY_LOOP)
    trips += _in_files(situation, situation.ledger.dismissed_evidence)
    by_key = {trip.key: trip for trip in trips}
    return list(by_key.values())


def exhausted(attempts: Attempts, policy: Policy) -> bool:
    return attempts.count >= (attempts.limit or policy.max_attempts)


def signature(error: str) -> str:
    """An error without its times, hashes and other numbers."""
    return " ".join(re.sub(r"\b[0-9a-f]{7,}\b|\d+", "0", error.lower()).split())


def still_dismissed(situation: Situation) -> list[str]:
    """The dismissed evidence that is still in the files. What has left counts if it comes back."""
    present = {trip.key for trip in _in_files(situation, dismissed=[])}
    for loop, trials in situation.project.trials.items():
        present.update(_trials_key(loop, count) for count in range(len(trials) + 1))
    return [key for key in situation.ledger.dismissed_evidence if key in present]


def _last_resumed(situation: Situation, *loops: str) -> float:
    """A time that has not come yet was given by a wrong clock, and must not hide failures."""
    times = [situation.ledger.resumed_at.get(loop, 0) for loop in (*loops, EVERY_LOOP)]
    return max((at for at in times if at <= situation.now + _CLOCK_SLACK), default=0)


def _failing(situation: Situation, loop: str) -> list[Trip]:
    since = _last_resumed(situation, loop)
    runs = []
    for run in situation.history.past(loop, situation.now):
        if run.end > since and run.kind not in UNFINISHED:
            runs.append(run)
    why = _failure_streak(runs, situation.policy)
    if not why:
        return []
    return [Trip(loop, f"{loop} {runs[-1].end}", why)]


def _failure_streak(tries: list[Run] | list[Trial], policy: Policy) -> str | None:
    """Why the failures at the end of the list open the breaker, if they do."""
    errors: list[str] = []
    for each in tries:
        if each.kind == Outcome.FAILED:
            errors.append(each.error)
        else:
            errors.clear()
    latest = errors[-policy.max_like_failures :]
    if len(latest) == policy.max_like_failures and _are_alike(latest):
        return f"it failed {len(latest)} times in a row with: {latest[-1][:200]}"
    if len(errors) >= policy.max_failures:
        return f"it failed {len(errors)} times in a row"
    return None


def _are_alike(errors: list[str]) -> bool:
    """Failures that say nothing about themselves cannot be called alike."""
    return bool(errors[0]) and len({signature(error) for error in errors}) == 1


def _spinning(situation: Situation, target: str, asker: str) -> list[Trip]:
    names = situation.links.names(target)
    in_vain: list[Attempt] = []
    for attempt in situation.history.attempts_at(names):
        since = max(situation.now - DAY, _last_resumed(situation, asker, attempt.loop))
        if not since < attempt.end <= situation.now:
            continue
        if attempt.kind == Outcome.SUCCESS:
            in_vain.clear()
        else:
            in_vain.append(attempt)
    if len(in_vain) < situation.policy.max_attempts:
        return []
    last = in_vain[-1]
    described = situation.links.describe(target)
    message = f"{len(in_vain)} attempts at {described} in 24 hours had no success"
    return [Trip(last.loop, f"{min(names)} {last.end}", message, target)]


def _in_files(situation: Situation, dismissed: list[str]) -> list[Trip]:
    trips = []
    for notes in situation.project.notes:
        for attempts in notes.attempts:
            if exhausted(attempts, situation.policy):
                trips += _from_state_file(situation, attempts)
    for loop, trials in situation.project.trials.items():
        trips += _from_trials(situation.policy, loop, trials, dismissed)
    return [trip for trip in trips if trip.key not in dismissed]


def _from_state_file(situation: Situation, attempts: Attempts) -> list[Trip]:
    key = f"{attempts.place.path} {attempts.targets} {attempts.count}"
    used_up = f"have used up the limit ({attempts.place})"
    if not attempts.targets:
        return [Trip(attempts.loop, key, f"{attempts.count} attempts {used_up}")]
    trips = []
    for target in attempts.targets:
        message = f"{attempts.count} attempts at {situation.links.describe(target)} {used_up}"
        trips.append(Trip(attempts.loop, key, message, target))
    return trips


def _from_trials(
    policy: Policy, loop: str, trials: list[Trial], dismissed: list[str]
) -> list[Trip]:
    """`resume` dismisses the attempts up to then, so the count starts again after them."""
    start = 0
    for count in range(len(trials) + 1):
        if _trials_key(loop, count) in dismissed:
            start = count
    why = _failure_streak(trials[start:], policy)
    if not why:
        return []
    return [Trip(loop, _trials_key(loop, len(trials)), f"{why} ({ATTEMPTS_FILE})")]


def _trials_key(loop: str, count: int) -> str:
    return f"{ATTEMPTS_FILE} {loop} {count}"
