"""The circuit breaker: stop a loop that keeps failing, or keeps trying one target in vain."""

from __future__ import annotations

import re

from loopstate.decide.situation import Situation, Trip
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.failures import Cause
from loopstate.model.format_1 import kind_apart
from loopstate.model.history import Attempt
from loopstate.model.names import ATTEMPTS_FILE
from loopstate.model.notes import EVERY_LOOP, Attempts, ListedAttempt
from loopstate.model.policy import Policy
from loopstate.model.runs import UNFINISHED, Run
from loopstate.model.terms import Outcome, Reason

FIRST_WAIT = HOUR  # before a trial
LONGEST_WAIT = DAY
_CLOCK_SLACK = MINUTE
_NOT_FOUND = r"command exited with 127\b"
# A path in a temporary folder, up to the name of a file in it; or a temporary name elsewhere.
_TEMPORARY = (
    r"/(?:tmp|_?temp|var/folders)/[^\s'\":,;)]{1,400}?"
    r"(?=(?:/(?!tmp)[\w-]+\.[a-z]{1,4})?(?:[\s'\":,;)]|$))|\btmp[._-]?\w{6,}"
)


def open_for(situation: Situation, loop: str, targets: list[str]) -> list[Trip]:
    """List the open breakers that stop this loop from working on these targets."""
    trips = []
    failing = of_failures(situation, loop)
    if failing and situation.now < (failing.trial_at or 0):
        trips.append(failing)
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
        failing = of_failures(situation, loop)
        if failing:
            trips.append(failing)
    for target in situation.history.attempts:
        trips += _spinning(situation, target, EVERY_LOOP)
    trips += _in_files(situation, situation.ledger.dismissed_evidence)
    by_key = {trip.key: trip for trip in trips}
    return list(by_key.values())


def targets_used_up(situation: Situation) -> set[str]:
    """List the targets that a count of attempts in a file stops, case-folded."""
    trips = _in_files(situation, situation.ledger.dismissed_evidence)
    return {trip.target.casefold() for trip in trips if trip.target}


def exhausted(attempts: Attempts, policy: Policy) -> bool:
    return attempts.count >= (attempts.limit or policy.max_attempts)


def signature(error: str) -> str:
    """Strip an error of its temporary names, times, hashes and other numbers."""
    lasting = re.sub(_TEMPORARY, "/tmp", error.lower())
    return " ".join(re.sub(r"\b[0-9a-f]{7,}\b|\d+", "0", lasting).split())


def explain(situation: Situation, trip: Trip) -> str:
    remedy = "loopstate resume"
    if trip.loop in situation.policy.loops:
        remedy += f" {trip.loop}"
    lines = [f"the breaker is open: {trip.message}", f"`{remedy}` closes it"]
    if trip.trial_at:
        lines[1] += f", and so does a good trial, allowed from {situation.when(trip.trial_at)}"
    return "\n".join(lines)


def still_dismissed(situation: Situation) -> list[str]:
    """List the dismissed evidence that is still in the files.

    What has left counts if it comes back.
    """
    present = {trip.key for trip in _in_files(situation, dismissed=[])}
    for loop, listed in situation.project.listed_attempts.items():
        present.update(_listed_key(loop, count) for count in range(len(listed) + 1))
    return [key for key in situation.ledger.dismissed_evidence if key in present]


def _last_resumed(situation: Situation, *loops: str) -> float:
    """Find when any of these loops was last resumed.

    A time that has not come yet was given by a wrong clock, and must not hide failures.
    """
    times = [situation.ledger.resumed_at.get(loop, 0) for loop in (*loops, EVERY_LOOP)]
    return max((at for at in times if at <= situation.now + _CLOCK_SLACK), default=0)


def of_failures(situation: Situation, loop: str) -> Trip | None:
    """Find the breaker that the loop's failures have opened.

    It stays open until a run goes well.
    """
    since = _last_resumed(situation, loop)
    runs = [run for run in situation.history.served(loop, situation.now) if run.end > since]
    finished = [run for run in runs if run.kind not in UNFINISHED]
    failures = finished[_start_of_failures(finished) :]
    for count in range(1, len(failures) + 1):
        why = _why_open(failures[:count], situation.policy)
        if why:
            failed_trials = len(failures) - count
            wait = min(FIRST_WAIT << failed_trials, LONGEST_WAIT)
            why = _why_open(failures, situation.policy) or why
            # A trial that gave no result has used the wait up too.
            trip = Trip(loop, f"{loop} keeps failing", why, trial_at=runs[-1].end + wait)
            last = failures[-1]
            if last.cause == Cause.ACCOUNT and last.agent:
                trip.shared_cause = f"the account of {last.agent}"
            if last.reason != Reason.OK:  # which `finish` gives, and that keeps no output
                trip.lease = last.lease
            return trip
    return None


def not_starting(situation: Situation) -> list[Run]:
    """List the last runs of the scheduled loops whose program could not be started.

    No later try mends that, so a person is told before the breaker opens.
    """
    found = []
    for loop in situation.policy.loops.values():
        runs = situation.history.served(loop.id, situation.now)
        if not runs or not loop.can_be_started or not loop.falls_due:
            continue
        last = runs[-1]
        is_missing = last.reason == Reason.NOT_STARTED or re.search(_NOT_FOUND, last.error)
        if is_missing and last.end > _last_resumed(situation, loop.id):
            found.append(last)
    return found


def _why_open(failures: list[Run], policy: Policy) -> str | None:
    last = failures[-1]
    if last.cause == Cause.ACCOUNT:
        return f"{last.agent or 'its agent'} has a bad key or no credit"
    errors, kinds = [], []
    for failure in failures:
        error, old_kind = kind_apart(failure.error)
        errors.append(error)
        kinds.append(failure.error_kind or old_kind)
    return _failure_streak(errors, policy, kinds)


def _start_of_failures(tries: list[Run] | list[ListedAttempt]) -> int:
    """Find where the failures at the end of the list begin."""
    start = len(tries)
    while start and tries[start - 1].kind == Outcome.FAILED:
        start -= 1
    return start


def _failure_streak(
    errors: list[str], policy: Policy, kinds: list[str] | None = None
) -> str | None:
    """Say why the errors of a row of failures open the breaker, if they do."""
    latest = errors[-policy.max_like_failures :]
    latest_kinds = set((kinds or [""])[-policy.max_like_failures :])
    if len(latest) == policy.max_like_failures and _are_alike(latest, latest_kinds):
        return f"it failed {len(latest)} times in a row with: {latest[-1][:200]}"
    if len(errors) >= policy.max_failures:
        return f"it failed {len(errors)} times in a row"
    return None


def _are_alike(errors: list[str], kinds: set[str]) -> bool:
    """Say whether some failures have the same error.

    Failures that say nothing about themselves cannot be called alike.
    """
    signatures = {signature(error) for error in errors}
    if not errors[0] or len(kinds) > 1:
        return False
    if any(kinds):  # some may give only the exit code, and others a cause after it
        return all(max(signatures, key=len).startswith(each) for each in signatures)
    return len(signatures) == 1


def _spinning(situation: Situation, target: str, asker: str) -> list[Trip]:
    names = situation.links.names(target)
    in_vain: list[Attempt] = []
    for attempt in situation.history.attempts_at(names):
        since = max(situation.now - DAY, _last_resumed(situation, asker, attempt.loop))
        if not attempt.tried or not since < attempt.end <= situation.now:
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
    for loop, listed in situation.project.listed_attempts.items():
        trips += _from_listed(situation.policy, loop, listed, dismissed)
    return [trip.but(is_from_a_file=True) for trip in trips if trip.key not in dismissed]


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


def _from_listed(
    policy: Policy, loop: str, listed: list[ListedAttempt], dismissed: list[str]
) -> list[Trip]:
    """List the breaker that a loop's attempts in loop-ledger.json open, if any.

    `resume` dismisses the attempts up to then, so the count starts again after them.
    """
    start = 0
    for count in range(len(listed) + 1):
        if _listed_key(loop, count) in dismissed:
            start = count
    start = max(start, _start_of_failures(listed))
    why = _failure_streak([each.error for each in listed[start:]], policy)
    if not why:
        return []
    return [Trip(loop, _listed_key(loop, len(listed)), f"{why} ({ATTEMPTS_FILE})")]


def _listed_key(loop: str, count: int) -> str:
    return f"{ATTEMPTS_FILE} {loop} {count}"
