"""The circuit breaker: stop a loop that keeps failing, or keeps trying one target in vain."""

from __future__ import annotations

import re

from loopstate.decide.situation import Situation, Trip
from loopstate.model.clock import DAY
from loopstate.model.names import ATTEMPTS_FILE
from loopstate.model.notes import EVERY_LOOP, Attempts
from loopstate.model.policy import Policy
from loopstate.model.runs import FAILED, SUCCESS, UNFINISHED


def open_for(s: Situation, loop: str, targets: list[str]) -> list[Trip]:
    names = {name for target in targets for name in s.links.names(target)}
    trips = [*_failing(s, loop), *(trip for t in targets for trip in _spinning(s, t, loop))]
    for trip in _in_files(s):
        if trip.target.casefold() in names if trip.target else trip.loop in (loop, EVERY_LOOP):
            trips.append(trip)
    return trips


def all_open(s: Situation) -> list[Trip]:
    trips = [trip for loop in s.policy.loops for trip in _failing(s, loop)]
    trips += [trip for target in s.history.attempts for trip in _spinning(s, target, EVERY_LOOP)]
    return list({trip.key: trip for trip in (*trips, *_in_files(s))}.values())


def exhausted(attempts: Attempts, policy: Policy) -> bool:
    return attempts.count >= (attempts.limit or policy.max_attempts)


def _resumed(s: Situation, *loops: str) -> float:
    return max(s.ledger.resumed.get(loop, 0) for loop in (*loops, EVERY_LOOP))


def _failing(s: Situation, loop: str) -> list[Trip]:
    since = _resumed(s, loop)
    runs = [r for r in s.history.past(loop, s.now) if r.end > since and r.kind not in UNFINISHED]
    why = _streak([run.error if run.kind == FAILED else None for run in runs], s.policy)
    return [Trip(loop, f"{loop} {runs[-1].end}", why)] if why else []


def _streak(errors: list[str | None], policy: Policy) -> str | None:
    """`errors` has None for each run that did not fail."""
    row: list[str] = []
    for error in errors:
        row = [] if error is None else [*row, error]
    last = row[-policy.max_like_failures :]
    # Failures that say nothing about themselves cannot be called alike.
    if len(last) == policy.max_like_failures and last[0] and len(set(map(signature, last))) == 1:
        return f"it failed {len(last)} times in a row with: {last[-1][:200]}"
    return f"it failed {len(row)} times in a row" if len(row) >= policy.max_failures else None


def signature(error: str) -> str:
    """An error without its times, hashes and other numbers."""
    return " ".join(re.sub(r"\b[0-9a-f]{7,}\b|\d+", "0", error.lower()).split())


def _spinning(s: Situation, target: str, asker: str) -> list[Trip]:
    names, row = s.links.names(target), []
    for end, loop, kind in s.history.attempts_at(names):
        if max(s.now - DAY, _resumed(s, asker, loop)) < end <= s.now:
            row.append((end, loop))
            if kind == SUCCESS:
                row.clear()
    if len(row) < s.policy.max_attempts:
        return []
    message = f"{len(row)} attempts at {s.links.describe(target)} in 24 hours had no success"
    return [Trip(row[-1][1], f"{min(names)} {row[-1][0]}", message, target)]


def _in_files(s: Situation) -> list[Trip]:
    trips = []
    for attempts in (a for notes in s.project.notes for a in notes.attempts):
        for target in (attempts.targets or [""]) if exhausted(attempts, s.policy) else ():
            about = f" at {s.links.describe(target)}" if target else ""
            message = f"{attempts.count} attempts{about} have used up the limit ({attempts.place})"
            key = f"{attempts.place.path} {attempts.targets} {attempts.count}"
            trips.append(Trip(attempts.loop, key, message, target or None))
    for loop, trials in s.project.trials.items():
        # `resume` dismisses the attempts up to then, so the count starts again after them.
        start = max(
            (n for n in range(len(trials) + 1) if _trial_key(loop, n) in s.ledger.excused),
            default=0,
        )
        fresh = trials[start:]
        if why := _streak([t.error if t.kind == FAILED else None for t in fresh], s.policy):
            trips.append(Trip(loop, _trial_key(loop, len(trials)), f"{why} ({ATTEMPTS_FILE})"))
    return [trip for trip in trips if trip.key not in s.ledger.excused]


def _trial_key(loop: str, count: int) -> str:
    return f"{ATTEMPTS_FILE} {loop} {count}"


def forget_stale_excuses(s: Situation) -> None:
    """Evidence that has left the files must count again if it comes back."""
    excused, s.ledger.excused = s.ledger.excused, []
    present = {trip.key for trip in _in_files(s)}
    present |= {
        _trial_key(loop, n)
        for loop, trials in s.project.trials.items()
        for n in range(len(trials) + 1)
    }
    s.ledger.excused = [key for key in excused if key in present]
