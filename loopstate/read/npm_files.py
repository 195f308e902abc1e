"""The files of the npm tools: loop-worktree's locks, and loop-context's ledger of attempts."""

from __future__ import annotations

import json
import os

from loopstate import globs
from loopstate.model.claims import Claim
from loopstate.model.ledger import Wait
from loopstate.model.names import ATTEMPTS_FILE, NPM_LOCKS
from loopstate.model.notes import EVERY_LOOP, ListedAttempt
from loopstate.model.places import Place, Problem
from loopstate.model.policy import Policy
from loopstate.model.terms import ClaimKind
from loopstate.read.values.instants import instant
from loopstate.read.values.outcomes import outcome_kind
from loopstate.system.files import read_bytes
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_WAIT = ".wait.json"


def read_locks(root: str, policy: Policy) -> list[Claim]:
    """Read the npm tools' locks and waits. Those that mirror our own leases are left out."""
    found: list[Claim] = []
    for name in sorted(os.listdir(f"{root}/{NPM_LOCKS}")):
        if not name.endswith(".json"):
            continue
        data = read_bytes(f"{root}/{NPM_LOCKS}/{name}")
        if not data or not data.strip():
            continue  # unlocked just now, or its writer was killed before it got the lock
        try:
            lock = json.loads(data)
            if "loopstate" not in lock:
                found.append(_claim(name, lock, policy))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            if not name.endswith(_WAIT):
                # Nobody can tell what it holds, and loop-worktree grants nothing beside it.
                unreadable = {"owner": name.removesuffix(".json"), "paths": ["**"]}
                found.append(_claim(name, unreadable, policy))
    return found


def _claim(file_name: str, lock: dict[str, Any], policy: Policy) -> Claim:
    claim = Claim(
        holder=policy.resolve(lock["owner"]),
        paths=[globs.normalise(path) or "**" for path in lock["paths"]],
        kind=ClaimKind.NPM_LOCK,
        place=Place(f"{NPM_LOCKS}/{file_name}"),
        since=instant(lock.get("lockedAt") or lock.get("requestedAt") or ""),
        expires=instant(lock.get("expiresAt") or ""),
    )
    if file_name.endswith(_WAIT):
        return Wait(**vars(claim))
    return claim


def read_attempts(
    data: bytes, policy: Policy, problems: list[Problem]
) -> dict[str, list[ListedAttempt]]:
    """Read the attempts, under the loop that the file names.

    With no name they count for every loop.
    """
    try:
        ledger = json.loads(data.decode("utf-8-sig"))
        listed = [_trial(attempt) for attempt in ledger["attempts"]]
        loop = policy.resolve(ledger.get("pattern") or "")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        if b'"attempts"' in data:  # without the key, it is another program's file
            message = f"cannot read its attempts ({error}); repair the JSON, or delete the file"
            place = Place(ATTEMPTS_FILE, getattr(error, "lineno", 1))
            problems.append(Problem("unreadable-file", place, message, blocks=True))
        return {}
    return {loop or EVERY_LOOP: listed}


def _trial(attempt: dict[str, Any]) -> ListedAttempt:
    return ListedAttempt(outcome_kind(str(attempt.get("outcome"))), str(attempt.get("error") or ""))
