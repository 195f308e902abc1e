"""A draft that was read from the ledger's records, and can be saved to them."""

from __future__ import annotations

from loopstate.decide import breaker
from loopstate.model.clock import DAY, iso
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.ledger import Ledger
from loopstate.model.notes import Project
from loopstate.read.cache import digest
from loopstate.repository import retention
from loopstate.repository.draft import Draft
from loopstate.store.log_lines import log_line, new_id
from loopstate.store.records import LEDGER, LINES, RUNS, Records, pending_lines
from loopstate.system.file_locks import Flock

_INBOX_MEMORY = 30 * DAY


class Transaction(Draft):
    def __init__(self, project: Project, records: Records, history: History, now: float) -> None:
        super().__init__(project, records.get(LEDGER) or Ledger(), history, now)
        self.records = records
        self.shared = False
        self.granted_ids: list[str] = []
        self.backlog: list[str] = []  # lines that earlier transactions left unwritten
        self.inbox: list[tuple[str, str]] = []  # items to write: text and tag
        self.closed: list[str] = []
        self.npm_owners_to_unlock: list[str] = []
        self.dead_waiter_files: list[Flock] = []
        # The log may lag behind: a checkout swaps it, and other machines' lines come late.
        self.past_runs = records.get(RUNS) or []
        for run in self.past_runs:
            history.add(run)
        if self.ledger.totals_day == history.day_start:
            history.allow_for(self.ledger.totals, {run.key for run in self.past_runs})

    def require_readable_log(self) -> None:
        damage = self.history.damage
        if damage:
            raise LoopstateError(f"{damage.place}: {damage.message}")

    def tell(self, kind: str, key: str, text: str) -> None:
        """Put an item in the Human Inbox, unless the same one has been there before."""
        tag = f"{kind}:{digest(key)[:12]}"
        if tag not in self.ledger.inbox_tags:
            self.ledger.inbox_tags[tag] = self.now
            self.inbox.append((text, tag))

    def close_items(self, kind: str) -> None:
        """Tick off the inbox items of a kind, and let them be told again."""
        tags = self.ledger.inbox_tags
        self.ledger.inbox_tags = {tag: tags[tag] for tag in tags if not tag.startswith(kind)}
        self.closed.append(kind)

    def withdraw_grants(self, records: Records) -> None:
        """In a later transaction, take back the leases that this one's caller never heard of."""
        ledger: Ledger | None = records.get(LEDGER)
        if ledger:
            ledger.leases = [lease for lease in ledger.leases if lease.id not in self.granted_ids]
            records.put(LEDGER, ledger)

    def unwritten_lines(self) -> list[str]:
        """Every line that the log may lack, this transaction's included."""
        return pending_lines(self.records) + self.new_lines()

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
        self.ledger.id = self.ledger.id or new_id()
        self.records.put(LEDGER, self.ledger)
        lines = self.new_lines()
        if lines:
            key = LINES + iso(self.now)[:13]  # by the hour, so that a push carries a small record
            self.records.put(key, (self.records.get(key) or []) + lines)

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
