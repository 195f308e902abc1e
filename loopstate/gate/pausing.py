"""Pause and resume: one loop, or all of them by the kill switch."""

from __future__ import annotations

import os
import shutil
from functools import partial

from loopstate.decide import breaker, pauses, rate_limits
from loopstate.machine import switch
from loopstate.model.clock import iso
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import HeldPause
from loopstate.model.machine import MachinePause
from loopstate.model.names import STATE_FILE
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Edit
from loopstate.model.policy import Pause
from loopstate.model.record import Record
from loopstate.model.results import Instant
from loopstate.model.wording import one_line
from loopstate.read.main_branch import main_tip
from loopstate.repository import checkout, commit, held_pauses, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store import state_file
from loopstate.store.log_lines import new_id
from loopstate.store.new_pauses import NewPauses
from loopstate.store.records import Unreachable
from loopstate.system.clock import Clock
from loopstate.system.files import splice


class Paused(Record):
    loop: str | None  # None for the kill switch
    paused: bool = True
    until: Instant | None = None


class Resumed(Record):
    NOT_IN_JSON = ("reasons",)

    lifted: list[str]
    still_paused: list[str]
    reasons: dict[str, str]  # why each of those stays stopped


def pause(
    repo: Repository,
    name: str | None,
    reason: str,
    length: float | None = None,
    by_loop: str | None = None,
) -> Paused:
    """Pause one loop, or all of them.

    The pause holds from the first step, which needs no lock, no ledger and no sound file.
    """
    scope = _scope(repo, name)
    held = held_pauses.new_pause(
        repo, scope, new_id(), repo.reader.spelled(STATE_FILE), typed=False
    )
    if by_loop:
        held.news = one_line(f"{by_loop} ran `loopstate pause`. {reason}").strip(". ")
    paused = Paused(None if scope == EVERY_LOOP else scope)
    if length:
        repo.leave_the_future()
        paused.until = held.until = Instant(repo.clock() + length)
    try:
        NewPauses(repo.site.state_dir).add(held)
    except (OSError, LoopstateError) as error:
        _show(repo, held.but(until=None), reason)
        repo.warn(f"only its line in STATE.md holds the pause: {error}")
        return paused.but(until=None)
    try:
        with commit.write_lock(repo):
            _show(repo, held, reason)
    except (OSError, LoopstateError) as error:
        repo.warn(f"the pause holds, but STATE.md does not show it: {error}")

    def deliver(transaction: Transaction) -> None:
        if length and not pauses.end_of(transaction, scope):
            repo.warn("a line that somebody typed pauses it too, and that has no end")
            paused.until = None

    try:
        commit.update(repo.fresh(), deliver)
    except Unreachable as error:
        advice = "The pause holds in this clone, and its next write tells the others."
        if repo.choose_store().is_on_runner:
            advice = (
                "The pause goes when this job ends. A later `loopstate sync` in this job tells "
                "the others. If there is none, pause again in any clone."
            )
        raise LoopstateError(f"{error}\n{advice}") from None
    except (OSError, LoopstateError) as error:
        repo.warn(f"the pause holds in this clone, but the ledger does not have it yet: {error}")
    return paused


def pause_the_machine(clock: Clock, reason: str, length: float | None) -> Paused:
    if clock.is_ahead:
        clock.stop_pretending()
    until = Instant(clock() + length) if length else None
    switch.turn_on(MachinePause(one_line(reason, 200), until))
    return Paused(None, until=until)


def resume_the_machine(repo: Repository) -> Resumed:
    """Tell a repository that the machine's pause is lifted. Its own pauses stay."""

    def excuse(transaction: Transaction) -> None:
        transaction.spares_checkout = True
        transaction.ledger.excused_until[EVERY_LOOP] = transaction.now  # or its loops seem silent

    repo.require_files()
    commit.update(repo, excuse)
    return _resumed(repo, EVERY_LOOP, {"the pause of all repositories"})


def _scope(repo: Repository, name: str | None) -> str:
    repo.require_files()
    if name is None:
        return EVERY_LOOP
    if repo.project.damage:  # which may be hiding the loop
        return repo.policy.resolve(name)
    return repo.policy.loop(name).id


def _show(repo: Repository, held: HeldPause, reason: str) -> None:
    """Write a pause into STATE.md, for people and for agents that never ask the gate.

    The write that follows removes the line of an earlier `pause`.
    """
    reader = repo.fresh().reader
    for line in reader.own_pauses:
        if line.loop == held.loop and not held_pauses.id_in(reader.working, line):
            return
    if not checkout.may_change(repo, reader.spelled(STATE_FILE)):
        return
    key = "loop-pause-all" if held.loop == EVERY_LOOP else f"{held.loop}-paused"
    if held.until:
        reason = "; ".join(filter(None, (reason, f"until {iso(held.until)}")))
    add = partial(state_file.add_pause, key=key, reason=reason, pause_id=held.id)
    splice(repo.state_file, add, repo.site.state_dir)


def resume(repo: Repository, name: str | None) -> Resumed:
    """Lift a loop's pause, close its breakers, and end its waits for a provider.

    With no name, lift the kill switch if it is on, or else all pauses and breakers.
    """
    scope = _scope(repo, name)
    lifted: set[str] = set()  # outside the transaction, because a retry finds the files changed
    commit.update(repo, partial(_lift, repo, scope, lifted))
    return _resumed(repo, scope, lifted)


def _resumed(repo: Repository, scope: str, lifted: set[str]) -> Resumed:
    situation = views.current(repo.fresh())
    reasons = {}
    for loop in situation.policy.by_priority():
        refusal = pauses.refusal(situation, loop)
        if refusal and scope in (EVERY_LOOP, loop.id):
            reasons[loop.id] = refusal.headline
    return Resumed(sorted(lifted), list(reasons), reasons)


def _lift(repo: Repository, scope: str, lifted: set[str], transaction: Transaction) -> None:
    repo = repo.fresh()  # under the lock, so that the lines' numbers are current
    paused = pauses.paused_scopes(transaction)
    only_the_switch = scope == EVERY_LOOP and EVERY_LOOP in paused
    scopes = {scope}
    lifts_all = scope == EVERY_LOOP and not only_the_switch
    if lifts_all:
        scopes |= paused | {line.loop for line in repo.reader.typed_pauses}
    lines: list[Pause] = [line for line in repo.reader.typed_pauses if line.loop in scopes]
    transaction.remember_lifted(_ids_of(repo, lines) + _dismissals(repo, scopes, lifts_all))
    if not repo.reader.working.set_aside:  # or those lines are not in the files just now
        _undo(repo, lines)
    on_the_remote = {line.loop: line.place for line in repo.reader.pauses_on_the_remote}
    for each in scopes & paused:
        if each in on_the_remote:
            repo.warn(f"the pause at {on_the_remote[each]} holds. Pull it, and resume again.")
            continue
        transaction.lift_pause(each)
        lifted.add("the kill switch" if each == EVERY_LOOP else f"the pause of {each}")
    if not only_the_switch:
        lifted.update(_end_holds(transaction, scope))
        lifted.update(_close_breakers(transaction, scope))


def _end_holds(transaction: Transaction, scope: str) -> list[str]:
    """End the waits for a provider, and name those that were in force.

    A person may have bought more of an allowance, or know that an outage is over.
    """
    before = transaction.ledger.holds
    ended = before + transaction.elsewhere.holds
    if scope != EVERY_LOOP:
        loop = transaction.policy.loops.get(scope)
        ended = rate_limits.holds_on(transaction, loop) if loop else []
    transaction.ledger.holds = [hold for hold in before if hold not in ended]
    transaction.tell_of_holds()
    in_force = [hold for hold in ended if transaction.now < hold.until]
    excused = transaction.ledger.excused_until
    for name, until in excused.items():
        if any(until == hold.until for hold in in_force):  # it was told to wait that long
            excused[name] = transaction.now
    return [f"the rate limit of {hold.agent or hold.loop}" for hold in in_force]


def _ids_of(repo: Repository, lines: list[Pause]) -> list[str]:
    ids = [held_pauses.id_in(repo.reader.working, line) for line in lines]
    return [id for id in ids if id]


def _dismissals(repo: Repository, scopes: set[str], lifts_all: bool) -> list[str]:
    """List the dismissals of the pause lines that main still has.

    Main's own lines must not start the pause again when another branch is checked out.
    """
    main = main_tip(repo.site, repo.policy)
    if not main:
        return []
    from loopstate.repository import committed_pauses

    found = []
    for line in committed_pauses.lines_at(repo, main.commit):
        if lifts_all or line.loop in scopes:
            found.append(committed_pauses.dismissal(repo, line, main.commit))
            repo.warn(f"{main.name} still has the pause at {line.place}. Commit its removal.")
    return found


def _undo(repo: Repository, lines: list[Pause]) -> None:
    edits_by_file: dict[str, list[tuple[int, Edit]]] = {}
    for line in lines:
        if line.undo:
            edits_by_file.setdefault(line.place.path, []).append((line.place.line, line.undo))
        elif os.path.lexists(repo.site.path(line.place.path)):  # it may pause several loops
            _put_marker_away(repo, line.place.path)
    for path, edits in edits_by_file.items():
        change = partial(state_file.apply_edits, edits=edits)
        splice(repo.site.path(path), change, repo.site.state_dir)


def _put_marker_away(repo: Repository, path: str) -> None:
    """Put a marker file away beside the ledger.

    It may hold a note, so it is moved and not deleted.
    """
    kept = f"{repo.site.state_dir}/marker-{new_id()[:6]}-{os.path.basename(path)}"
    shutil.move(repo.site.path(path), kept)
    repo.warn(f"the marker file {path} is now at {kept}")


def _close_breakers(transaction: Transaction, scope: str) -> list[str]:
    trips = []
    for trip in breaker.all_open(transaction):
        if scope == trip.loop or EVERY_LOOP in (scope, trip.loop):
            trips.append(trip)
    transaction.ledger.resumed_at[scope] = transaction.now
    transaction.ledger.dismissed_evidence += [trip.key for trip in trips if trip.is_from_a_file]
    transaction.tell_of_breakers()
    return [f"the breaker of {trip.target or trip.loop}" for trip in trips]
