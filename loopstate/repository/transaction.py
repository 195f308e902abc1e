"""A draft that was read from the ledger's records, and can be saved to them."""

from __future__ import annotations

from loopstate.decide.situation import LogEntry, Request, Trip
from loopstate.model.clock import DAY
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.ledger import HeldPause, Hold, InboxEdit, Lease, Ledger, Mark
from loopstate.model.notes import Project
from loopstate.model.policy import Loop
from loopstate.read.cache import digest
from loopstate.repository.draft import Draft
from loopstate.store.log_lines import log_line, new_id, stand_in_for
from loopstate.store.records import LEDGER, MARKS, RUNS, Records
from loopstate.system.file_locks import Flock

_INBOX_MEMORY = 30 * DAY
WHEN = "when"  # this and the next are kinds of inbox item
_RATE_LIMIT = "rate-limit"


def _tag(kind: str, key: str) -> str:
    return f"{kind}:{digest(key)[:12]}"


class Transaction(Draft):
    def __init__(self, project: Project, records: Records, history: History, now: float) -> None:
        super().__init__(project, records.get(LEDGER) or Ledger(), history, now)
        self.records = records
        self.shared = False
        self.writes_log = True
        # Set while a run may be using the checkout: missing log lines then wait for a new one.
        self.spares_checkout = False
        # For the steps that follow the commit:
        self.granted_ids: list[str] = []
        self.npm_owners_to_unlock: list[str] = []
        self.dead_signs: list[Flock] = []
        self.delivered_pauses: list[HeldPause] = []
        # The log may lag behind: a checkout swaps it, and other machines' lines come late.
        self.past_runs = records.get(RUNS) or []
        for run in self.past_runs:
            history.add(run)
        if self.ledger.totals_day == history.day_start:
            history.allow_for(self.ledger.totals, {run.key for run in self.past_runs})

    @property
    def has_ledger(self) -> bool:
        """False if it was made from the files alone."""
        return bool(self.records.origin)

    def require_readable_log(self) -> None:
        damage = self.history.damage
        if damage:
            raise LoopstateError(f"{damage.place}: {damage.message}")

    def tell(self, kind: str, key: str, text: str, step: str = "", loop: str = "") -> None:
        """Put an item in the Human Inbox, unless the same one has been there before.

        `text` says what happened, `step` what a person does next, and `loop` whom it concerns.
        """
        tag = _tag(kind, key)
        if tag not in self.ledger.inbox_tags:
            self.ledger.inbox_tags[tag] = self.now
            self.ledger.inbox_edits.append(InboxEdit(tag, f"{text} {step}".strip()))

    def untell(self, kind: str, key: str) -> None:
        """Tick off one item, if it was told, now that its cause is gone."""
        if _tag(kind, key) in self.ledger.inbox_tags:
            self.close_items(_tag(kind, key))

    def tell_of_trip(self, trip: Trip) -> None:
        from loopstate.decide import breaker

        text = breaker.explain(self, trip).replace("\n", ". ").replace("`", "")
        self.tell(f"breaker:{trip.loop}", trip.key, f"{trip.loop}: {text}.")

    def marks(self, loop: str) -> dict[str, Mark]:
        """What the loop remembers of its candidates. Other loops never read this record."""
        return self.records.get(MARKS + loop) or {}

    def grant(self, loop: Loop, request: Request, run_id: str) -> Lease:
        lease = super().grant(loop, request, run_id)
        if lease.serves:
            from loopstate.decide import picking

            self.records.put(MARKS + loop.id, picking.marks_at_start(self.marks(loop.id), lease))
        return lease

    def log(self, entry: LogEntry) -> None:
        """Whatever ends a run comes through here, so this is where its consequences are drawn."""
        loop = entry.run.loop
        lease = self.ledger.run_of(loop)
        holds_before = self.ledger.holds
        super().log(entry)
        if not entry.run.started:
            return
        if lease and lease.id == entry.run.id and lease.serves:
            from loopstate.decide import picking

            self.records.put(MARKS + loop, picking.marks_at_end(self.marks(loop), lease, entry))
        self.tell_of_failures(loop)
        self.tell_of_holds(holds_before)

    def tell_of_failures(self, loop: str) -> None:
        from loopstate.decide import breaker

        trip = breaker.of_failures(self, loop)
        if trip:
            self.tell_of_trip(trip)
        else:
            self.untell(f"breaker:{loop}", breaker.failures_key(loop))

    def tell_of_holds(self, holds_before: list[Hold]) -> None:
        from loopstate.decide import rate_limits

        scopes = {hold.scope for hold in self.ledger.holds}
        for hold in holds_before:
            if hold.scope not in scopes:
                self.untell(_RATE_LIMIT, hold.scope)
        for hold in self.ledger.holds:
            notice = rate_limits.notice(self, hold)
            if notice:
                self.tell(_RATE_LIMIT, hold.scope, notice)

    def close_items(self, kind: str) -> None:
        """Tick off the inbox items of a kind, and let them be told again."""
        tags = self.ledger.inbox_tags
        self.ledger.inbox_tags = {tag: tags[tag] for tag in tags if not tag.startswith(kind)}
        others = [edit for edit in self.ledger.inbox_edits if not edit.tag.startswith(kind)]
        self.ledger.inbox_edits = [*others, InboxEdit(kind)]

    def withdraw_grants(self, records: Records) -> None:
        """In a later transaction, take back the leases that this one's caller never heard of."""
        ledger: Ledger | None = records.get(LEDGER)
        if ledger:
            ledger.leases = [lease for lease in ledger.leases if lease.id not in self.granted_ids]
            records.put(LEDGER, ledger)

    def new_lines(self) -> list[str]:
        entries = [entry for entry in self.new_entries if not entry.run.unlogged]
        return [log_line(entry.run, entry.extra) for entry in entries]

    def save(self) -> None:
        from loopstate.decide import breaker

        if self.ledger.dismissed_evidence and not self.shared:  # other clones may still hold it
            self.ledger.dismissed_evidence = breaker.still_dismissed(self)
        for tag, told_at in list(self.ledger.inbox_tags.items()):
            if told_at <= self.now - _INBOX_MEMORY and not self._closes_by_itself(tag):
                del self.ledger.inbox_tags[tag]
        self._save_runs()
        self._save_lines()
        self.ledger.id = self.ledger.id or new_id()
        self.records.put(LEDGER, self.ledger)

    def _closes_by_itself(self, tag: str) -> bool:
        """Such an item is remembered for as long as it is open. A loop has only a few."""
        from loopstate.decide import breaker

        kind, _, _ = tag.rpartition(":")
        if kind in (WHEN, _RATE_LIMIT):
            return True
        return tag == _tag(kind, breaker.failures_key(kind.removeprefix("breaker:")))

    def _save_runs(self) -> None:
        from loopstate.repository import retention

        changed = retention.changed_runs(self)
        if not changed:
            return
        kept, forgotten = retention.split(self, self.past_runs + changed)
        self.records.put(RUNS, kept)
        today = self.history.day_start
        of_today = [run for run in forgotten if run.at >= today]
        if of_today:
            before = self.ledger.totals if self.ledger.totals_day == today else {}
            self.ledger.totals = retention.added_up(before, of_today)
            self.ledger.totals_day = today

    def _save_lines(self) -> None:
        from loopstate.store import kept_lines

        lines = self.new_lines()
        for entry in self.new_entries:
            if entry.run.unlogged:
                lines.append(stand_in_for(entry.run, entry.extra))
        if not lines:
            return
        is_new_record = kept_lines.add(self.records, lines, self.now, self.ledger.line_count)
        self.ledger.line_count += len(lines)
        # A shared ledger's old lines may be in no log yet, so there only `sync` lets them go.
        if is_new_record and not self.shared:
            kept_lines.forget_old(self.records, self.now)
