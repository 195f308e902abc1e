"""A person's controls: pause, resume and cancel."""

from __future__ import annotations

from functools import partial

from loopstate.decide import breaker
from loopstate.decide.endings import result_of
from loopstate.model.errors import LoopstateError
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Edit
from loopstate.model.terms import Outcome, Reason
from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store import state_file
from loopstate.system.files import splice


def _scope(repo: Repository, name: str | None) -> str:
    repo.require_files()
    return EVERY_LOOP if name is None else repo.policy.loop(name).id


def pause(repo: Repository, name: str | None, reason: str) -> str:
    """The file comes first: a pause must work here even if the ledger is damaged or far away."""
    scope = _scope(repo, name)
    key = "loop-pause-all" if scope == EVERY_LOOP else f"{scope}-paused"
    with commit.write_lock(repo):
        if not any(pause.loop == scope for pause in repo.fresh().project.pauses):
            splice(
                repo.state_file,
                partial(state_file.add_pause, key=key, reason=reason),
                repo.site.state_dir,
            )

    def share(t: Transaction) -> None:
        t.ledger.paused = list(dict.fromkeys([*t.ledger.paused, scope]))

    if repo.shares_ledger:
        try:
            commit.update(repo, share)
        except LoopstateError as error:
            raise LoopstateError(
                f"{error}\nThe pause holds on this machine only. Run this again."
            ) from None
    return scope


def resume(repo: Repository, name: str | None) -> list[str]:
    """Returns what was lifted. With no name, that is the kill switch if it is on, or else all."""
    scope = _scope(repo, name)

    def lift(t: Transaction) -> list[str]:
        pauses = repo.fresh().project.pauses  # read under the lock, so that the lines are current
        scopes = {pause.loop for pause in pauses} | set(t.ledger.paused)
        switch_only = scope == EVERY_LOOP and EVERY_LOOP in scopes
        lifted = scopes if scope == EVERY_LOOP and not switch_only else scopes & {scope}
        edits: dict[str, list[tuple[int, Edit]]] = {}
        for each in (pause for pause in pauses if pause.loop in lifted):
            edits.setdefault(each.place.path, []).append((each.place.line, each.undo))
        for path, lines in edits.items():
            splice(
                repo.site.path(path),
                partial(state_file.apply_edits, edits=lines),
                repo.site.state_dir,
            )
        t.ledger.paused = [each for each in t.ledger.paused if each not in lifted]
        done.update(
            "the kill switch" if each == EVERY_LOOP else f"the pause of {each}" for each in lifted
        )
        if not switch_only:
            done.update(_close_breakers(t, scope))
        return sorted(done)

    done: set[str] = set()  # outside `lift`, because a retry finds the files already changed
    return commit.update(repo, lift)


def _close_breakers(t: Transaction, scope: str) -> list[str]:
    trips = [
        trip
        for trip in breaker.all_open(t)
        if scope == trip.loop or EVERY_LOOP in (scope, trip.loop)
    ]
    t.ledger.resumed_at[scope] = t.now
    t.ledger.dismissed_evidence += [trip.key for trip in trips]
    if scope == EVERY_LOOP:
        t.close_items("breaker:")
    else:
        t.close_items(f"breaker:{scope}:")
        t.close_items(f"breaker:{EVERY_LOOP}:")
    return [f"the breaker of {trip.target or trip.loop}" for trip in trips]


def cancel(repo: Repository, name: str) -> int | None:
    """Revoke the loop's lease, and return its number."""
    loop = _scope(repo, name)

    def revoke(t: Transaction) -> int | None:
        if lease := t.ledger.run_of(loop):
            t.end(lease, result_of(Outcome.CANCELLED, Reason.CANCELLED))
        return lease.number if lease else None

    return commit.update(repo, revoke)
