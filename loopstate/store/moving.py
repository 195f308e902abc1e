"""Carry the ledger from one store into another, keeping what either of them knows."""

from __future__ import annotations

from typing import Any

from loopstate.model.artifacts import Artifact
from loopstate.model.ledger import Ledger
from loopstate.model.operation import Operation, OperationState
from loopstate.store.records import LEDGER, LINES, RUNS, Records


def export(records: Records) -> dict[str, Any]:
    return {key: records.get(key) for key in records.names() if key not in ("format", "commits")}


def absorb(records: Records, old: dict[str, Any]) -> None:
    """Absorbing the same records twice changes nothing."""
    for key, value in old.items():
        current = records.get(key)
        if key == RUNS:
            value = list({run.id: run for run in value + (current or [])}.values())
        elif key.startswith(LINES):
            value = list(dict.fromkeys((current or []) + value))
        elif isinstance(current, Artifact):
            value = current.joined(value)
        elif isinstance(current, Operation):
            value = max(
                current,
                value,
                key=lambda op: (op.state == OperationState.DONE, bool(op.token), op.changed_at),
            )
        elif current is not None:
            continue
        records.put(key, value)
    if LEDGER in old:
        ended = {run.key for run in records.get(RUNS) or []}
        records.put(LEDGER, joined(records.get(LEDGER), old[LEDGER], ended))


def joined(new: Ledger, old: Ledger, ended: set[str]) -> Ledger:
    leases = {lease.id: lease for lease in old.leases + new.leases if lease.id not in ended}
    day = max(new.totals_day, old.totals_day)
    totals = sorted(
        (
            (spend, loop)
            for side in (old, new)
            if side.totals_day == day
            for loop, spend in side.totals.items()
        ),
        key=lambda pair: (pair[0].tokens, pair[0].runs),
    )
    return new.but(
        totals={loop: spend for spend, loop in totals},  # the larger of the two
        totals_day=day,
        last_number=max(new.last_number, old.last_number),
        leases=list(leases.values()),
        waits=list({wait.holder: wait for wait in old.waits + new.waits}.values()),
        paused=list(dict.fromkeys(old.paused + new.paused)),
        resumed_at=old.resumed_at | new.resumed_at,
        dismissed_evidence=list(dict.fromkeys(old.dismissed_evidence + new.dismissed_evidence)),
        inbox_tags=old.inbox_tags | new.inbox_tags,
        ticks=old.ticks | new.ticks,
    )
