"""The stored format: what each record and field is called on disk, and what an absent field means.

Only this file and `work_format.py` say so. Renaming a class or a field, or changing its default,
therefore cannot change what an old ledger means. A test keeps the tables and classes in step.
"""

from __future__ import annotations

from collections.abc import Callable

from loopstate.model.failures import Failure
from loopstate.model.inbox import Delivery, Inbox, Item, LastReview
from loopstate.model.ledger import (
    CarriedNotes,
    Handover,
    HeldPause,
    Hold,
    Idle,
    Lease,
    Ledger,
    Mark,
    SchedulerMemory,
    Stall,
    Wait,
)
from loopstate.model.places import Place
from loopstate.model.proposals import Proposal, SettledProposals
from loopstate.model.record import Record
from loopstate.model.runs import Report, Result, Run
from loopstate.model.session import Session
from loopstate.model.spend import ByLoop, Spend, day_key
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

FORMAT = 3  # each only adds to the one before, so these tables read them all
REQUIRED = object()


class StoredField:
    """One field, as it is stored.

    `absent` is the stored value that is left out. `read` and `write` convert a value.
    """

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
    """A stored kind of record, with its fields by the attribute that holds each.

    `upgrade` rewrites what an earlier format stored, where the fields alone cannot read that.
    """

    def __init__(
        self,
        name: str,
        cls: type[Record],
        upgrade: Callable[[dict[str, Any]], None] | None = None,
        /,
        **fields: StoredField,
    ) -> None:
        self.name = name
        self.cls = cls
        self.upgrade = upgrade
        self.fields = fields


def _upgrade_session(stored: dict[str, Any]) -> None:
    """Drop the lease that format 1 kept here. The ledger has it too, and it runs out there."""
    stored.pop("lease", None)


def _read_totals(stored: dict[str, dict[str, list[Any]]]) -> dict[str, ByLoop]:
    return {day: {loop: Spend(*row) for loop, row in stored[day].items()} for day in stored}


def _write_totals(totals: dict[str, ByLoop]) -> dict[str, dict[str, list[Any]]]:
    return {day: {loop: each.row for loop, each in totals[day].items()} for day in totals}


def _upgrade_ledger(stored: dict[str, Any]) -> None:
    """Bring a ledger of format 1 or 2 into today's form."""
    stored.pop("told", None)  # format 1's list of inbox lines, which now stand for themselves
    day, totals = stored.pop("totals_day", 0), stored.pop("totals", {})  # they kept one day's
    if totals:
        rows = {loop: [tokens, runs] for loop, (tokens, runs) in totals.items()}
        stored["days"] = {day_key(day): rows}
    pauses = stored.get("paused", [])
    for index, each in enumerate(pauses):
        if isinstance(each, str):  # format 1 has only the name of what is paused
            pauses[index] = HeldPause(f"of {each}", each)


_CLAIM = {
    "holder": StoredField("holder", ""),
    "targets": StoredField("targets", []),
    "paths": StoredField("paths", []),
    "kind": StoredField("kind", "lease"),
    "place": StoredField("place", None),
    "since": StoredField("since", None),
    "expires": StoredField("expires", None),
}

SHAPES = [
    Shape(
        "Ledger",
        Ledger,
        _upgrade_ledger,
        id=StoredField("id", ""),
        last_number=StoredField("counter", 0),
        leases=StoredField("leases", []),
        waits=StoredField("waits", []),
        pauses=StoredField("paused", []),
        lifted_pauses=StoredField("lifted", []),
        line_count=StoredField("line_count", 0),
        resumed_at=StoredField("resumed", {}),
        dismissed_evidence=StoredField("excused", []),
        heard=StoredField("heard", {}),
        excused_until=StoredField("excused_until", {}),
        forfeit_at=StoredField("forfeit_at", {}),
        stalls=StoredField("stalls", {}),
        scheduled=StoredField("ticks", {}),
        idle=StoredField("idle", {}),
        holds=StoredField("holds", []),
        proposals=StoredField("proposals", []),
        totals=StoredField("days", {}, _read_totals, _write_totals),
    ),
    Shape(
        "Lease",
        Lease,
        **_CLAIM,
        number=StoredField("number", 0),
        id=StoredField("id", ""),
        owner=StoredField("owner", ""),
        mode=StoredField("mode", "act"),
        reserved=StoredField("reserved", 0),
        spent_usd=StoredField("spent_usd", 0),
        slot=StoredField("slot", None),
        ttl=StoredField("ttl", 0),
        ends_with_slot=StoredField("brief", False),
        earlier_entry_ids=StoredField("seen", []),
        dropped_targets=StoredField("dropped", []),
        claims_changed=StoredField("claims_changed", False),
        driver=StoredField("driver", ""),
        result=StoredField("result", None),
        cancelled=StoredField("cancelled", False),
        checkout=StoredField("checkout", ""),
        target=StoredField("target", ""),
        serves=StoredField("serves", {}),
        agent=StoredField("agent", ""),
        is_try=StoredField("try", False),
        handed=StoredField("handed", []),
        pins=StoredField("pins", {}),
        made=StoredField("made", []),
    ),
    Shape(
        "Handover",
        Handover,
        loop=StoredField("loop"),
        lease=StoredField("lease"),
        outcome=StoredField("outcome"),
        summary=StoredField("summary", ""),
        artifacts=StoredField("artifacts", {}),
    ),
    Shape(
        "Proposal",
        Proposal,
        id=StoredField("id"),
        loop=StoredField("loop"),
        title=StoredField("title"),
        made_at=StoredField("made_at"),
        branch=StoredField("branch", ""),
        into=StoredField("into", ""),
        base=StoredField("base", ""),
        commit=StoredField("commit", ""),
        later_commit=StoredField("later_commit", ""),
        clone=StoredField("clone", ""),
        patch=StoredField("patch", ""),
        paths=StoredField("paths", []),
        files=StoredField("files", 0),
        added=StoredField("added", 0),
        removed=StoredField("removed", 0),
        target=StoredField("target", ""),
        work=StoredField("work", {}),
        verified=StoredField("verified", None),
        tokens=StoredField("tokens", None),
        cost=StoredField("cost", None),
        to_push=StoredField("to_push", False),
        push_by=StoredField("push_by", 0),
        pushed_as=StoredField("pushed_as", ""),
        url=StoredField("url", ""),
        state=StoredField("state", "open"),
        settled_at=StoredField("settled_at", 0),
        reason=StoredField("reason", ""),
    ),
    Shape(
        "Settled",
        SettledProposals,
        newest=StoredField("newest", []),
        older=StoredField("older", {}),
    ),
    Shape(
        "Mark",
        Mark,
        turn=StoredField("turn", 0),
        fingerprint=StoredField("fingerprint", ""),
        commits=StoredField("commits", []),
        only_reported=StoredField("only_reported", False),
        was_echo=StoredField("was_echo", False),
        own_commits=StoredField("own_commits", []),
        lapsed_at=StoredField("lapsed_at", ""),
    ),
    Shape("Idle", Idle, at=StoredField("at"), slot=StoredField("slot", None)),
    Shape(
        "Hold",
        Hold,
        cause=StoredField("cause"),
        loop=StoredField("loop"),
        since=StoredField("since"),
        until=StoredField("until"),
        agent=StoredField("agent", ""),
        tries=StoredField("tries", 1),
    ),
    Shape("Wait", Wait, **_CLAIM, token=StoredField("token", "")),
    Shape("Place", Place, path=StoredField("path"), line=StoredField("line", 1)),
    Shape(
        "Tick",
        SchedulerMemory,
        first_seen=StoredField("first_seen"),
        slot=StoredField("slot", None),
        logged_reasons=StoredField("logged", []),
        retry_at=StoredField("retry_at", None),
        retry_policy=StoredField("active_hours", ""),
        refused_at=StoredField("refused_at", 0),
        wake_at=StoredField("wake_at", None),
        cadence=StoredField("cadence", ""),
        edited_at=StoredField("edited_at", 0),
    ),
    Shape(
        "Pause",
        HeldPause,
        id=StoredField("id"),
        loop=StoredField("loop"),
        made_at=StoredField("made_at", 0),
        typed=StoredField("typed", False),
        path=StoredField("path", ""),
        main_commit=StoredField("main_commit", ""),
        until=StoredField("until", None),
        news=StoredField("news", ""),
    ),
    Shape(
        "Stall",
        Stall,
        since=StoredField("since"),
        cause=StoredField("cause", ""),
        message=StoredField("message", ""),
        blocked_by=StoredField("blocked_by", []),
    ),
    Shape("LastReview", LastReview, at=StoredField("at", 0), notify=StoredField("notify", None)),
    Shape(
        "Notes",
        CarriedNotes,
        text=StoredField("text"),
        base=StoredField("base"),
        base_at=StoredField("base_at"),
    ),
    Shape("Inbox", Inbox, items=StoredField("items", {})),
    Shape(
        "Item",
        Item,
        id=StoredField("id"),
        kind=StoredField("kind"),
        text=StoredField("text"),
        since=StoredField("since"),
        step=StoredField("step", ""),
        loop=StoredField("loop", ""),
        place=StoredField("place", None),
        seen_in=StoredField("seen_in", []),
        commit=StoredField("commit", ""),
        closed_in=StoredField("closed_in", ""),
        heading=StoredField("heading", ""),
        rest_of_file=StoredField("rest_of_file", ""),
        lost_at=StoredField("lost_at", 0),
        told_in=StoredField("told_in", ""),
        closed_at=StoredField("closed_at", 0),
        is_dismissed=StoredField("dismissed", False),
        delivery=StoredField("delivery", None),
    ),
    Shape(
        "Delivery",
        Delivery,
        sent_by=StoredField("sent_by", []),
        next_try=StoredField("next_try", 0),
        failures=StoredField("failures", 0),
        failing_since=StoredField("failing_since", 0),
        trouble=StoredField("trouble", ""),
    ),
    Shape(
        "Run",
        Run,
        loop=StoredField("loop"),
        at=StoredField("at"),
        outcome=StoredField("outcome", ""),
        kind=StoredField("kind", ""),
        tokens=StoredField("tokens", None),
        duration=StoredField("duration", None),
        line=StoredField("line", 0),
        stamp=StoredField("stamp", ""),
        id=StoredField("id", ""),
        lease=StoredField("lease", None),
        slot=StoredField("slot", None),
        targets=StoredField("targets", []),
        paths=StoredField("paths", []),
        reason=StoredField("reason", ""),
        error=StoredField("error", ""),
        error_kind=StoredField("error_kind", ""),
        supervised=StoredField("supervised", False),
        token_source=StoredField("source", ""),
        cost=StoredField("cost", None),
        blocked_by=StoredField("blocked_by", []),
        retry_at=StoredField("retry_at", None),
        replaces=StoredField("replaces", ""),
        agent_entry_id=StoredField("also", ""),
        unlogged=StoredField("unlogged", False),
        repeated=StoredField("repeated", False),
        in_table=StoredField("in_table", False),
        claims_changed=StoredField("claims_changed", False),
        own_pause=StoredField("own_pause", False),
        cause=StoredField("cause", None),
        agent=StoredField("agent", ""),
        changed=StoredField("changed", None),
        denied=StoredField("denied", []),
        is_try=StoredField("try", False),
    ),
    Shape(
        "Result",
        Result,
        outcome=StoredField("outcome", None),
        kind=StoredField("kind", ""),
        tokens=StoredField("tokens", None),
        token_source=StoredField("source", ""),
        cost=StoredField("cost", None),
        error=StoredField("error", ""),
        error_kind=StoredField("error_kind", ""),
        reason=StoredField("reason", "ok"),
        extra=StoredField("extra", {}),
        summary=StoredField("summary", ""),
        failure=StoredField("failure", None),
        commits=StoredField("commits", []),
        branches=StoredField("branches", None),
        denied=StoredField("denied", []),
        proposal=StoredField("proposal", None),
        agent=StoredField("agent", ""),
    ),
    Shape(
        "Failure",
        Failure,
        cause=StoredField("cause"),
        resets_at=StoredField("resets_at", None),
        reset_words=StoredField("reset_words", ""),
    ),
    Shape(
        "Report",
        Report,
        loop=StoredField("loop"),
        lease=StoredField("lease"),
        result=StoredField("result"),
        at=StoredField("at"),
        id=StoredField("id"),
        by_driver=StoredField("by_driver", False),
    ),
    Shape(
        "Session",
        Session,
        _upgrade_session,
        loop=StoredField("loop", None),
        only_schedules=StoredField("only_schedules", False),
        turn=StoredField("turn", ""),
        transcript=StoredField("transcript", ""),
        counted_until=StoredField("counted_until", 0),
        persons_tasks=StoredField("persons_tasks", []),
        prompts=StoredField("prompts", {}),
    ),
]
