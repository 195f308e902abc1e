"""The stored format: what each record and field is called on disk, and what an absent field means.

Only this file and `work_format.py` say so. Renaming a class or a field, or changing its default,
therefore cannot change what an old ledger means. A test keeps the tables and classes in step.
"""

from __future__ import annotations

from collections.abc import Callable

from loopstate.model.failures import Failure
from loopstate.model.history import Spend
from loopstate.model.inbox import Delivery, Inbox, Item, LastReview
from loopstate.model.ledger import HeldPause, Hold, Idle, Lease, Ledger, Mark, Stall, Tick, Wait
from loopstate.model.places import Place
from loopstate.model.record import Record
from loopstate.model.runs import Report, Result, Run
from loopstate.model.session import Session
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

FORMAT = 2  # 2 only adds to 1, so these tables read both
REQUIRED = object()
# Format 1 lists the inbox lines that it wrote. The lines themselves now stand for those items.
RETIRED = {("Ledger", "told")}


class Field:
    """`absent` is the stored value that is left out. `read` and `write` convert a value."""

    def __init__(
        self,
        name: str,
        absent: object = REQUIRED,
        read: Callable[[Any], object] | None = None,
        write: Callable[[Any], object] | None = None,
    ) -> None:
        self.name = name
        self.absent = absent
        self.read = read
        self.write = write


class Shape:
    """A stored kind of record, with its fields by the attribute that holds each."""

    def __init__(self, name: str, cls: type[Record], /, **fields: Field) -> None:
        self.name = name
        self.cls = cls
        self.fields = fields


def _read_totals(stored: dict[str, list[int]]) -> dict[str, Spend]:
    return {loop: Spend(tokens=tokens, runs=runs) for loop, (tokens, runs) in stored.items()}


def _write_totals(totals: dict[str, Spend]) -> dict[str, list[int]]:
    return {loop: [spend.tokens, spend.runs] for loop, spend in totals.items()}


def _read_pauses(stored: list[str | HeldPause]) -> list[HeldPause]:
    """Format 1 has only the name of what is paused."""
    return [HeldPause(f"of {each}", each) if isinstance(each, str) else each for each in stored]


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
        pauses=Field("paused", [], _read_pauses),
        lifted_pauses=Field("lifted", []),
        line_count=Field("line_count", 0),
        resumed_at=Field("resumed", {}),
        dismissed_evidence=Field("excused", []),
        heard=Field("heard", {}),
        excused_until=Field("excused_until", {}),
        stalls=Field("stalls", {}),
        ticks=Field("ticks", {}),
        idle=Field("idle", {}),
        holds=Field("holds", []),
        totals=Field("totals", {}, _read_totals, _write_totals),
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
        cancelled=Field("cancelled", False),
        checkout=Field("checkout", ""),
        target=Field("target", ""),
        serves=Field("serves", {}),
        agent=Field("agent", ""),
    ),
    Shape(
        "Mark",
        Mark,
        turn=Field("turn", 0),
        fingerprint=Field("fingerprint", ""),
        commits=Field("commits", []),
        only_reported=Field("only_reported", False),
        was_echo=Field("was_echo", False),
        own_commits=Field("own_commits", []),
        lapsed_at=Field("lapsed_at", ""),
    ),
    Shape("Idle", Idle, at=Field("at"), slot=Field("slot", None)),
    Shape(
        "Hold",
        Hold,
        cause=Field("cause"),
        loop=Field("loop"),
        since=Field("since"),
        until=Field("until"),
        agent=Field("agent", ""),
        tries=Field("tries", 1),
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
        retry_policy=Field("active_hours", ""),
        refused_at=Field("refused_at", 0),
        wake_at=Field("wake_at", None),
        cadence=Field("cadence", ""),
        edited_at=Field("edited_at", 0),
    ),
    Shape(
        "Pause",
        HeldPause,
        id=Field("id"),
        loop=Field("loop"),
        made_at=Field("made_at", 0),
        typed=Field("typed", False),
        path=Field("path", ""),
        main_commit=Field("main_commit", ""),
        until=Field("until", None),
        news=Field("news", ""),
    ),
    Shape(
        "Stall",
        Stall,
        since=Field("since"),
        cause=Field("cause", ""),
        message=Field("message", ""),
        blocked_by=Field("blocked_by", []),
    ),
    Shape("LastReview", LastReview, at=Field("at", 0), notify=Field("notify", None)),
    Shape("Inbox", Inbox, items=Field("items", {})),
    Shape(
        "Item",
        Item,
        id=Field("id"),
        kind=Field("kind"),
        text=Field("text"),
        since=Field("since"),
        step=Field("step", ""),
        loop=Field("loop", ""),
        place=Field("place", None),
        seen_in=Field("seen_in", []),
        commit=Field("commit", ""),
        closed_in=Field("closed_in", ""),
        heading=Field("heading", ""),
        rest_of_file=Field("rest_of_file", ""),
        lost_at=Field("lost_at", 0),
        told_in=Field("told_in", ""),
        closed_at=Field("closed_at", 0),
        is_dismissed=Field("dismissed", False),
        delivery=Field("delivery", None),
    ),
    Shape(
        "Delivery",
        Delivery,
        sent_by=Field("sent_by", []),
        next_try=Field("next_try", 0),
        failures=Field("failures", 0),
        failing_since=Field("failing_since", 0),
        trouble=Field("trouble", ""),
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
        error_kind=Field("error_kind", ""),
        supervised=Field("supervised", False),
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
        cause=Field("cause", None),
        agent=Field("agent", ""),
        changed=Field("changed", None),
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
        error_kind=Field("error_kind", ""),
        reason=Field("reason", "ok"),
        extra=Field("extra", {}),
        failure=Field("failure", None),
        commits=Field("commits", []),
        branches=Field("branches", None),
        agent=Field("agent", ""),
    ),
    Shape(
        "Failure",
        Failure,
        cause=Field("cause"),
        resets_at=Field("resets_at", None),
        reset_words=Field("reset_words", ""),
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
        "Session",
        Session,
        loop=Field("loop", None),
        lease=Field("lease", None),
        only_schedules=Field("only_schedules", False),
        transcript=Field("transcript", ""),
        counted_until=Field("counted_until", 0),
        persons_tasks=Field("persons_tasks", []),
        prompts=Field("prompts", {}),
    ),
]
