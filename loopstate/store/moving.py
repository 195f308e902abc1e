"""Carry the ledger from one store into another, keeping what either of them knows."""

from __future__ import annotations

from loopstate.model.artifacts import Artifact
from loopstate.model.inbox import Inbox
from loopstate.model.ledger import Ledger
from loopstate.model.operation import Operation, OperationState
from loopstate.model.proposals import SettledProposals
from loopstate.model.spend import ByLoop, Spend, charge
from loopstate.store.records import COMMITS, FORMAT_KEY, LEDGER, LINES, RUNS, UNSETTLED, Records
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


def export(records: Records) -> dict[str, Any]:
    return {key: records.get(key) for key in records.names() if key not in (FORMAT_KEY, COMMITS)}


def absorb(records: Records, old: dict[str, Any]) -> None:
    """Merge another store's records into these.

    Absorbing the same records twice changes nothing.
    """
    for key, value in old.items():
        if key != LEDGER:
            records.put(key, _joined_record(key, records.get(key), value))
    if LEDGER in old:
        ended = {run.key for run in records.get(RUNS) or []}
        records.put(LEDGER, joined(records.get(LEDGER) or Ledger(), old[LEDGER], ended))


def _joined_record(key: str, current: Any, old: Any) -> object:
    if current is None:
        return old
    if key == RUNS:
        by_id = {run.id: run for run in old + current}
        return list(by_id.values())
    if key.startswith(LINES):
        return list(dict.fromkeys(current + old))
    if isinstance(current, Inbox):
        return Inbox(old.items | current.items)
    if isinstance(current, SettledProposals):
        by_id = {proposal.id: proposal for proposal in old.newest + current.newest}
        return SettledProposals(list(by_id.values()), old.older | current.older)
    if key == UNSETTLED:
        return sorted({*current, *old})
    if isinstance(current, Artifact):
        return current.joined(old)
    if isinstance(current, Operation):
        return max(current, old, key=_progress)
    return current


def _progress(operation: Operation) -> tuple[bool, bool, float]:
    """Rank a version of an operation by how far it has come.

    An effect that has happened must never be forgotten, and next one that may have.
    """
    return operation.state == OperationState.DONE, bool(operation.token), operation.changed_at


def joined(new: Ledger, old: Ledger, ended: set[str]) -> Ledger:
    """Join two ledgers, without the leases whose ids are in `ended`."""
    leases = {lease.id: lease for lease in old.leases + new.leases if lease.id not in ended}
    waits = {wait.holder: wait for wait in old.waits + new.waits}
    lifted = list(dict.fromkeys(old.lifted_pauses + new.lifted_pauses))
    pauses = {pause.loop: pause for pause in old.pauses + new.pauses if pause.id not in lifted}
    return new.but(
        id=new.id or old.id,
        last_number=max(new.last_number, old.last_number),
        leases=list(leases.values()),
        waits=list(waits.values()),
        pauses=list(pauses.values()),
        lifted_pauses=lifted,
        resumed_at=old.resumed_at | new.resumed_at,
        dismissed_evidence=list(dict.fromkeys(old.dismissed_evidence + new.dismissed_evidence)),
        heard=old.heard | new.heard,
        excused_until=old.excused_until | new.excused_until,
        forfeit_at=old.forfeit_at | new.forfeit_at,
        stalls=old.stalls | new.stalls,
        scheduled=old.scheduled | new.scheduled,
        idle=old.idle | new.idle,
        holds=list({hold.scope: hold for hold in old.holds + new.holds}.values()),
        proposals=list({each.id: each for each in old.proposals + new.proposals}.values()),
        totals=_larger_totals(old.totals, new.totals),
        line_count=old.line_count + new.line_count,
    )


def _larger_totals(old: dict[str, ByLoop], new: dict[str, ByLoop]) -> dict[str, ByLoop]:
    totals: dict[str, ByLoop] = {}
    for day, by_loop in (*old.items(), *new.items()):
        larger = totals.setdefault(day, {})
        for loop, spend in by_loop.items():
            charge(larger, loop, spend.beyond(larger.get(loop, Spend())))
    return totals
