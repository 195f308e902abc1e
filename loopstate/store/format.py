"""The stored format: what each record and field is called on disk, and what an absent field means.

Only this file says so. Renaming a class or a field, or changing its default, therefore cannot
change what an old ledger means. A test keeps these tables and the classes in step.
"""

from __future__ import annotations

from collections.abc import Callable

from loopstate.model.artifacts import Artifact, Input, Version
from loopstate.model.history import Spend
from loopstate.model.ledger import Lease, Ledger, Tick, Wait
from loopstate.model.operation import FailedLanding, Operation
from loopstate.model.places import Place
from loopstate.model.record import Record
from loopstate.model.runs import Report, Result, Run
from loopstate.model.session import Session
from loopstate.model.worktree import Worktree
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

FORMAT = 2  # 2 only adds to 1, so these tables read both
REQUIRED = object()


class Field:
    """`absent` is the stored value that is left out. `read` makes a stored value the model's."""

    def __init__(
        self, name: str, absent: object = REQUIRED, read: Callable[[Any], object] | None = None
    ) -> None:
        self.name = name
        self.absent = absent
        self.read = read


class Shape:
    """A stored kind of record, with its fields by the attribute that holds each."""

    def __init__(self, name: str, cls: type[Record], /, **fields: Field) -> None:
        self.name = name
        self.cls = cls
        self.fields = fields


# These are stored as lists, in this order.
AS_LISTS: dict[type[Record], tuple[str, ...]] = {
    Spend: ("tokens", "runs"),
    Input: ("name", "version"),
}


def _from_list(cls: type[Record], values: list[object]) -> Record:
    return cls(**dict(zip(AS_LISTS[cls], values, strict=True)))


def _read_totals(stored: dict[str, list[object]]) -> dict[str, Record]:
    return {loop: _from_list(Spend, values) for loop, values in stored.items()}


def _read_inputs(stored: list[list[object]]) -> list[Record]:
    return [_from_list(Input, values) for values in stored]


_CLAIM = {
    "holder": Field("holder", ""),
    "targets": Field("targets", []),
    "paths": Field("paths", []),
    "kind": Field("kind", "lease"),
    "place": Field("place", None),
    "since": Field("since", None),
    "expires": Field("expires", None),
}

SHAPES = [
    Shape(
        "Ledger",
        Ledger,
        id=Field("id", ""),
        last_number=Field("counter", 0),
        leases=Field("leases", []),
        waits=Field("waits", []),
        paused=Field("paused", []),
        resumed_at=Field("resumed", {}),
        dismissed_evidence=Field("excused", []),
        inbox_tags=Field("told", {}),
        ticks=Field("ticks", {}),
        totals=Field("totals", {}, _read_totals),
        totals_day=Field("totals_day", 0),
    ),
    Shape(
        "Lease",
        Lease,
        **_CLAIM,
        number=Field("number", 0),
        id=Field("id", ""),
        owner=Field("owner", ""),
        mode=Field("mode", "act"),
        reserved=Field("reserved", 0),
        slot=Field("slot", None),
        ttl=Field("ttl", 0),
        ends_with_slot=Field("brief", False),
        earlier_entry_ids=Field("seen", []),
        dropped_targets=Field("dropped", []),
        claims_changed=Field("claims_changed", False),
        driver=Field("driver", ""),
        result=Field("result", None),
    ),
    Shape("Wait", Wait, **_CLAIM, token=Field("token", "")),
    Shape("Place", Place, path=Field("path"), line=Field("line", 1)),
    Shape(
        "Tick",
        Tick,
        first_seen=Field("first_seen"),
        slot=Field("slot", None),
        logged_reasons=Field("logged", []),
        retry_at=Field("retry_at", None),
        active_hours=Field("active_hours", ""),
    ),
    Shape(
        "Run",
        Run,
        loop=Field("loop"),
        at=Field("at"),
        outcome=Field("outcome", ""),
        kind=Field("kind", ""),
        tokens=Field("tokens", None),
        duration=Field("duration", None),
        line=Field("line", 0),
        stamp=Field("stamp", ""),
        id=Field("id", ""),
        lease=Field("lease", None),
        slot=Field("slot", None),
        targets=Field("targets", []),
        paths=Field("paths", []),
        reason=Field("reason", ""),
        error=Field("error", ""),
        token_source=Field("source", ""),
        cost=Field("cost", None),
        blocked_by=Field("blocked_by", []),
        retry_at=Field("retry_at", None),
        replaces=Field("replaces", ""),
        agent_entry_id=Field("also", ""),
        unlogged=Field("unlogged", False),
        repeated=Field("repeated", False),
        in_table=Field("in_table", False),
        claims_changed=Field("claims_changed", False),
        own_pause=Field("own_pause", False),
    ),
    Shape(
        "Result",
        Result,
        outcome=Field("outcome", None),
        kind=Field("kind", ""),
        tokens=Field("tokens", None),
        token_source=Field("source", ""),
        cost=Field("cost", None),
        error=Field("error", ""),
        reason=Field("reason", "ok"),
        extra=Field("extra", {}),
    ),
    Shape(
        "Report",
        Report,
        loop=Field("loop"),
        lease=Field("lease"),
        result=Field("result"),
        at=Field("at"),
        id=Field("id"),
        by_driver=Field("by_driver", False),
    ),
    Shape(
        "Operation",
        Operation,
        key=Field("key"),
        salt=Field("salt"),
        fingerprint=Field("command"),
        state=Field("state"),
        changed_at=Field("changed_at"),
        by=Field("by", ""),
        conflict=Field("conflict", None),
        needs_approval=Field("needs_approval", False),
        revised=Field("revised", False),
        token=Field("token", ""),
        expires=Field("expires", 0),
        exit_code=Field("exit_code", None),
        output=Field("output", []),
        repeats=Field("repeats", 0),
    ),
    Shape(
        "Merge",
        FailedLanding,
        loop=Field("loop"),
        branch=Field("branch"),
        into=Field("into"),
        reason=Field("reason"),
        at=Field("at"),
    ),
    Shape("Artifact", Artifact, name=Field("name"), versions=Field("versions", [])),
    Shape(
        "Version",
        Version,
        id=Field("id"),
        sha256=Field("sha256"),
        size=Field("size"),
        producer=Field("producer"),
        at=Field("at"),
        replaces=Field("replaces", []),
        inputs=Field("inputs", [], _read_inputs),
    ),
    Shape(
        "Worktree",
        Worktree,
        path=Field("path"),
        branch=Field("branch"),
        base=Field("base"),
        loop=Field("loop", ""),
        lease=Field("lease", None),
        scratch=Field("scratch", ""),
        outcome=Field("outcome", None),
    ),
    Shape(
        "Session",
        Session,
        loop=Field("loop", None),
        lease=Field("lease", None),
        prompts=Field("prompts", {}),
    ),
]
