"""One decision's view of the files and the ledger, and the changes that it makes."""

from __future__ import annotations

from collections import deque

from loopstate.decide.breaker import forget_stale_excuses
from loopstate.decide.situation import Situation
from loopstate.model.clock import DAY, iso
from loopstate.model.history import History
from loopstate.model.ledger import Ledger
from loopstate.model.mirror import appearance
from loopstate.model.notes import Project
from loopstate.model.runs import CANCELLED, IDLE, UNREPORTED, Run
from loopstate.read.cache import digest
from loopstate.store.records import LEDGER, LINES, RUNS, Records, pending_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from loopstate.system.file_locks import Flock

_MAX_RUNS = 1000  # kept one by one, besides each loop's newest
_LATE_RESULTS, _TOLD, _NEWEST = 7 * DAY, 30 * DAY, 400 * DAY  # how long the ledger remembers each


class Transaction(Situation):
    def __init__(self, project: Project, records: Records, history: History, now: float) -> None:
        super().__init__(project, records.get(LEDGER) or Ledger(), history, now)
        self.records = records
        self.shared = False
        self.shown = {lease.holder: appearance(lease) for lease in self.ledger.runs}
        self.granted: list[str] = []
        self.backlog: list[str] = []  # lines that earlier transactions left unwritten
        self.past_runs = records.get(RUNS) or []
        self.inbox: list[tuple[str, str]] = []  # items to write: text and tag
        self.closed: list[str] = []
        self.unlock_peer: list[str] = []  # owners whose loop-worktree lock is to go
        self.litter: list[Flock] = []  # what dead waiters have left
        self.lines: list[str] = []
        # The log may lag behind: a checkout swaps it, and other machines' lines come late.
        for run in self.past_runs:
            history.add(run)
        if self.ledger.totals_day == history.day_start:
            history.allow_for(self.ledger.totals, {run.key for run in self.past_runs})

    def tell(self, kind: str, key: str, text: str) -> None:
        """Put an item in the Human Inbox, unless the same one has been there before."""
        tag = f"{kind}:{digest(key)[:12]}"
        if tag not in self.ledger.told:
            self.ledger.told[tag] = self.now
            self.inbox.append((text, tag))

    def withdraw_grants(self, records: Records) -> None:
        """In a later transaction, take back the leases that this one's caller never heard of."""
        if ledger := records.get(LEDGER):
            ledger.leases = [lease for lease in ledger.leases if lease.id not in self.granted]
            records.put(LEDGER, ledger)

    def close_items(self, kind: str) -> None:
        """Tick off the inbox items of a kind, and let them be told again."""
        self.ledger.told = {
            tag: at for tag, at in self.ledger.told.items() if not tag.startswith(kind)
        }
        self.closed.append(kind)

    def unwritten_lines(self) -> list[str]:
        """Every line that the log may lack, this transaction's included."""
        return pending_lines(self.records) + self._own_lines()

    def _own_lines(self) -> list[str]:
        from loopstate.store.log import log_line

        return [log_line(run, extra) for run, extra in self.ended if not run.unlogged]

    def save(self) -> None:
        if self.ledger.excused and not self.shared:  # other clones' files may still hold it
            forget_stale_excuses(self)
        self.ledger.told = {k: at for k, at in self.ledger.told.items() if at > self.now - _TOLD}
        # An agent's own entry may turn up after its run has ended, and only this machine has it.
        alone = {run.key for run in self.past_runs if not run.also}
        completed = [
            run
            for runs in self.history.recent.values()
            for run in runs
            if run.also and run.key in alone
        ]
        if started := completed + [run for run, _ in self.ended if run.started]:
            self.records.put(RUNS, self._pruned(self.past_runs + started))
        self.records.put(LEDGER, self.ledger)
        self.lines = self._own_lines()
        if self.lines:
            key = LINES + iso(self.now)[:13]  # by the hour, so that a push carries a small record
            self.records.put(key, (self.records.get(key) or []) + self.lines)

    def _pruned(self, runs: list[Run]) -> list[Run]:
        """Keep the breaker's evidence and runs whose result may come; add up today's others."""
        latest, today = {run.key: run for run in runs}, self.history.day_start
        changed_since = self.now - max(DAY, self.policy.branch_cooldown)
        needed = [
            key
            for key, run in latest.items()
            if (run.unlogged and run.at >= today)
            or (run.targets and run.kind not in IDLE and run.end > changed_since)
            or (run.kind in (UNREPORTED, CANCELLED) and run.at > self.now - _LATE_RESULTS)
        ]
        newest = {run.loop: deque[str](maxlen=self.history.keep) for run in runs}
        for key, run in latest.items():
            if run.at > self.now - _NEWEST:
                newest[run.loop].append(key)
        kept = set(needed[-_MAX_RUNS:]).union(*newest.values())
        for run in (run for key, run in latest.items() if key not in kept and run.at >= today):
            if self.ledger.totals_day != today:
                self.ledger.totals, self.ledger.totals_day = {}, today
            tokens, count = self.ledger.totals.get(run.loop, (0, 0))
            self.ledger.totals[run.loop] = [tokens + (run.tokens or 0), count + 1]
        return [run for key, run in latest.items() if key in kept]
