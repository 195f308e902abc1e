"""A draft that was read from the ledger's records, and can be saved to them."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.decide.situation import LogEntry, Request, Situation
from loopstate.inbox.telling import TellingDraft
from loopstate.model.caps import LONG_PERIODS, Period
from loopstate.model.clock import DAY, HOUR
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.ledger import CarriedNotes, Handover, HeldPause, Lease, Ledger, Mark
from loopstate.model.notes import Project
from loopstate.model.policy import Loop
from loopstate.model.runs import RESULT_MAY_COME, Report, Run
from loopstate.model.spend import with_runs
from loopstate.model.terms import Outcome, Reason
from loopstate.store.log_lines import log_line, new_id, stand_in_for
from loopstate.store.records import HANDOVERS, INBOX, LEDGER, MARKS, NOTES, RUNS, Records
from loopstate.system.file_locks import Flock

_MAX_NEEDED = 1000  # besides each loop's newest
_LATE_RESULTS_FOR = 7 * DAY
_NEWEST_FOR = 400 * DAY


class Transaction(TellingDraft):
    def __init__(
        self, project: Project, records: Records, history: History, now: float, tz: tzinfo
    ) -> None:
        super().__init__(project, records, history, now)
        self.tz = tz
        self.shared = False
        self.writes_log = True
        # Set while a run may be using the checkout: missing log lines then wait for a new one.
        self.spares_checkout = False
        self.ledger_error: LoopstateError | None = None  # why a report does without the ledger
        # For the steps that follow the commit:
        self.restores_files = False  # lost and waiting lines are written, although it spares it
        self.notes_in_common: dict[str, bytes] = {}  # by file: the copies that the ledger took in
        self.delivers_all_notes = False  # also in a clone that runs no loop
        self.forgets_old_lines = False  # the log has had them all
        self.carried_notes: dict[str, CarriedNotes] = {}  # by file, for the root's copies
        self.shows_whole_inbox = False  # so do those that other clones show
        self.is_reviewed = False  # every cause for an inbox item has been looked for
        self.granted_ids: list[str] = []
        self.npm_owners_to_unlock: list[str] = []
        self.dead_signs: list[Flock] = []
        self.delivered_pauses: list[HeldPause] = []
        # The log may lag behind: a checkout swaps it, and other machines' lines come late.
        self.past_runs = records.get(RUNS) or []
        history.allow_for(self.ledger.totals, self.past_runs, self.tz)

    @property
    def has_ledger(self) -> bool:
        """Whether it was made from a ledger, and not from the files alone."""
        return bool(self.records.origin)

    @property
    def touches_checkout(self) -> bool:
        """Whether the checkout's files are to be brought up to date by this write."""
        return not self.spares_checkout or bool(self.new_entries) or self.restores_files

    def notes_to_deliver(self) -> dict[str, CarriedNotes]:
        if not (self.touches_checkout or self.granted_ids or self.notes_in_common):
            return {}
        keys = self.records.names(NOTES)
        return {key.removeprefix(NOTES): self.records.get(key) for key in keys}

    def require_readable_log(self) -> None:
        damage = self.history.damage
        if damage:
            raise LoopstateError(f"{damage.place}: {damage.message}")

    def marks(self, loop: str) -> dict[str, Mark]:
        """Return what the loop remembers of its candidates. Other loops never read this record."""
        return self.records.get(MARKS + loop) or {}

    def grant(self, loop: Loop, request: Request, run_id: str) -> Lease:
        lease = super().grant(loop, request, run_id)
        if lease.serves:
            from loopstate.decide import picking

            self.records.put(MARKS + loop.id, picking.marks_at_start(self.marks(loop.id), lease))
        for name in loop.after:
            handover: Handover | None = self.records.get(HANDOVERS + name)
            if handover:
                lease.handed.append(handover)
                lease.pins |= handover.artifacts
        return lease

    def log(self, entry: LogEntry) -> None:
        loop = entry.run.loop
        lease = self.ledger.run_of(loop)
        super().log(entry)
        if entry.proposal and entry.run.went_well:
            from loopstate.repository import proposal_book

            proposal_book.add(self, entry.proposal, entry)
        if not (entry.run.started and lease and lease.id == entry.run.id):
            return
        if lease.serves:
            from loopstate.decide import picking

            self.records.put(MARKS + loop, picking.marks_at_end(self.marks(loop), lease, entry))
        is_wanted = lease.made or entry.summary or self.policy.is_followed(loop)
        if is_wanted and entry.run.went_well and not lease.is_try:
            made = {name: lease.pins[name] for name in lease.made}
            handover = Handover(loop, lease.number, entry.run.outcome, entry.summary, made)
            self.records.put(HANDOVERS + loop, handover)

    def finish(self, report: Report) -> LogEntry | Lease | None:
        """End a run. Another loop may have proposed its patch since its supervisor looked."""
        result = report.result
        if result.proposal and result.proposal.is_open:
            from loopstate.repository import proposal_book

            why = proposal_book.why_a_duplicate(self, result.proposal)
            if why:
                result = result.but(outcome=Outcome.FAILED, kind=Outcome.FAILED, error=why)
                report = report.but(result=result.but(reason=Reason.DUPLICATE))
        return super().finish(report)

    def withdraw_grants(self, records: Records) -> None:
        """Take back, in a later transaction, the leases that this one's caller never heard of."""
        ledger: Ledger | None = records.get(LEDGER)
        if ledger:
            ledger.leases = [lease for lease in ledger.leases if lease.id not in self.granted_ids]
            records.put(LEDGER, ledger)

    def new_lines(self) -> list[str]:
        entries = [entry for entry in self.new_entries if not entry.run.unlogged]
        return [log_line(entry.run, entry.extra) for entry in entries]

    def save(self) -> None:
        if self.ledger.dismissed_evidence and not self.shared:  # other clones may still hold it
            from loopstate.decide import breaker

            self.ledger.dismissed_evidence = breaker.still_dismissed(self)
        if not all(proposal.is_open for proposal in self.ledger.proposals):
            from loopstate.repository import proposal_book

            proposal_book.put_away(self)
        self.inbox.forget_old(self.now)
        self.records.put(INBOX, self.inbox if self.inbox.items else None)
        self._save_runs()
        self._save_lines()
        self.ledger.id = self.ledger.id or new_id()
        self.records.put(LEDGER, self.ledger)

    def _save_runs(self) -> None:
        changed = _changed_runs(self)
        if not changed:
            return
        kept, forgotten = _kept_and_forgotten(self, self.past_runs + changed)
        self.records.put(RUNS, kept)
        if forgotten:
            totals = with_runs(self.ledger.totals, forgotten, self.tz)
            since = min(period.bounds(self.now, self.tz)[0] for period in LONG_PERIODS)
            self.ledger.totals = {day: totals[day] for day in totals if float(day) >= since}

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
        if is_new_record and self.forgets_old_lines:
            kept_lines.forget_old(self.records, self.now)


def _changed_runs(situation: Situation) -> list[Run]:
    """List the runs that the ledger does not yet have as they now stand."""
    # An agent's own entry may turn up after its run has ended, and only this machine has it.
    without_own_entry = {run.key for run in situation.past_runs if not run.agent_entry_id}
    changed = []
    for runs in situation.history.recent.values():
        for run in runs:
            if run.agent_entry_id and run.key in without_own_entry:
                changed.append(run)
    return changed + [entry.run for entry in situation.new_entries if entry.run.started]


def _kept_and_forgotten(situation: Situation, runs: list[Run]) -> tuple[list[Run], list[Run]]:
    """Split the runs into those to keep and those to forget.

    Of two versions of a run, the later counts.
    """
    latest = list({run.key: run for run in runs}.values())
    needed = [run for run in latest if _is_needed(situation, run)]
    if any(cap.period == Period.HOUR for cap in situation.policy.all_caps):  # totals are by day
        needed += [run for run in latest if run.at > situation.now - HOUR]
    keys = {run.key for run in needed[-_MAX_NEEDED:]}
    by_loop: dict[tuple[str, bool], list[Run]] = {}  # tries must not crowd the others out
    for run in latest:
        if run.at > situation.now - _NEWEST_FOR:
            by_loop.setdefault((run.loop, run.is_try), []).append(run)
    for own_runs in by_loop.values():
        keys.update(run.key for run in own_runs[-situation.history.keep :])
    kept = [run for run in latest if run.key in keys]
    forgotten = [run for run in latest if run.key not in keys]
    return kept, forgotten


def _is_needed(situation: Situation, run: Run) -> bool:
    if run.unlogged and run.at >= situation.history.day_start:
        return True  # only the ledger knows that the agent's entry was a gated run
    if run.kind in RESULT_MAY_COME and run.at > situation.now - _LATE_RESULTS_FOR:
        return True
    evidence_since = situation.now - max(DAY, situation.policy.branch_cooldown)
    is_evidence = bool(run.targets) and (run.is_attempt or bool(run.changed))
    return is_evidence and run.end > evidence_since
