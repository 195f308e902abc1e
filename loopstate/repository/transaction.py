"""A draft that was read from the ledger's records, and can be saved to them."""

from __future__ import annotations

from loopstate.decide import breaker
from loopstate.model.clock import DAY
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.ledger import HeldPause, InboxEdit, Ledger
from loopstate.model.notes import Project
from loopstate.read.cache import digest
from loopstate.repository import retention
from loopstate.repository.draft import Draft
from loopstate.store import kept_lines
from loopstate.store.log_lines import log_line, new_id, stand_in_for
from loopstate.store.records import LEDGER, RUNS, Records
from loopstate.system.file_locks import Flock

_INBOX_MEMORY = 30 * DAY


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

    def tell(self, kind: str, key: str, text: str) -> None:
        """Put an item in the Human Inbox, unless the same one has been there before."""
        tag = f"{kind}:{digest(key)[:12]}"
        if tag not in self.ledger.inbox_tags:
            self.ledger.inbox_tags[tag] = self.now
            self.ledger.inbox_edits.append(InboxEdit(tag, text))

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
        if self.ledger.dismissed_evidence and not self.shared:  # other clones may still hold it
            self.ledger.dismissed_evidence = breaker.still_dismissed(self)
        for tag, told_at in list(self.ledger.inbox_tags.items()):
            if told_at <= self.now - _INBOX_MEMORY:
                del self.ledger.inbox_tags[tag]
        self._save_runs()
        self._save_lines()
        self.ledger.id = self.ledger.id or new_id()
        self.records.put(LEDGER, self.ledger)

    def _save_runs(self) -> None:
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
