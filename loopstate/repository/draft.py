"""A situation that takes the changes which the rules return. Nothing here is stored yet.

Each method loads the rules that it needs, because most calls use few of them.
"""

from __future__ import annotations

from loopstate.decide.situation import LogEntry, Refusal, Request, Situation
from loopstate.model.claims import Claim
from loopstate.model.clock import DAY, MINUTE
from loopstate.model.ledger import HeldPause, Idle, Lease, Stall, Wait
from loopstate.model.policy import Loop
from loopstate.model.runs import Report, Result
from loopstate.model.terms import Reason, Watch

_EXPIRED_LOCK_LIFE = 7 * DAY  # it blocks nobody, and stays so that `locks --sweep` can report it
_LIFTED_PAUSES = 200  # the line of an older one, should it come back, pauses again
_HEARD_AGAIN = 30 * MINUTE  # so that a scheduler that keeps asking does not keep writing


class Draft(Situation):
    def hold(self, lease: Lease) -> Lease:
        """Add a lease, or put it in the place of its earlier self."""
        ids = [held.id for held in self.ledger.leases]
        if lease.id in ids:
            self.ledger.leases[ids.index(lease.id)] = lease
        else:
            self.ledger.leases.append(lease)
        self.ledger.last_number = max(self.ledger.last_number, lease.number)
        if len(lease.targets) > 1:  # it may name a pull request and its branch together
            vars(self).pop("links", None)
        return lease

    def release(self, lease_id: str) -> None:
        self.ledger.leases = [held for held in self.ledger.leases if held.id != lease_id]

    def join_line(self, wait: Wait) -> None:
        self.leave_line(wait.holder)
        self.ledger.waits.append(wait)

    def leave_line(self, holder: str) -> None:
        self.ledger.waits = [wait for wait in self.ledger.waits if wait.holder != holder]

    def log(self, entry: LogEntry) -> None:
        """Count an entry, and end its lease. It replaces an unwritten entry with the same id."""
        from loopstate.decide import rate_limits

        self.release(entry.run.id)
        self.history.add_new(entry.run, self.tz)
        if not entry.run.is_try:
            self.hear(entry.run.loop)
        if entry.run.started:
            self.ledger.holds = rate_limits.holds_after(self, entry.run)
        self.new_entries = [each for each in self.new_entries if each.run.id != entry.run.id]
        self.new_entries.append(entry)

    def grant(self, loop: Loop, request: Request, run_id: str) -> Lease:
        from loopstate.decide import granting

        lease = self.hold(granting.new_lease(self, loop, request, run_id))
        if request.is_try:
            return lease
        self.leave_line(loop.id)
        self.hear(loop.id)
        self.note_stall(loop.id, None)
        self.ledger.excused_until.pop(loop.id, None)
        self.ledger.forfeit_at.pop(loop.id, None)
        return lease

    def hear(self, loop: str) -> None:
        """Record that a loop has been heard from, and so is not silent."""
        self.ledger.heard[loop] = self.now

    def note_stall(self, loop: str, stall: Stall | None) -> None:
        if stall:
            self.ledger.stalls[loop] = stall
        else:
            self.ledger.stalls.pop(loop, None)

    def note_waiting(self, loop: Loop, refusal: Refusal) -> None:
        """Remember what follows from a refusal, whether or not it is logged."""
        from loopstate.decide import stalls

        if refusal.forfeit_at:
            self.ledger.forfeit_at[loop.id] = refusal.forfeit_at
        self.note_stall(loop.id, stalls.after_refusal(self, loop, refusal))
        if self.ledger.heard.get(loop.id, 0) < self.now - _HEARD_AGAIN:
            self.hear(loop.id)

    def refuse(self, loop: Loop, asked: Claim, refusal: Refusal, run_id: str) -> None:
        from loopstate.decide import endings, line

        place = line.place_after(self, loop, asked, refusal)
        if place:
            self.join_line(place)
        else:
            self.leave_line(loop.id)
        if refusal.reason == Reason.NO_WORK:
            self.ledger.idle[loop.id] = Idle(self.now, refusal.slot)
        # Only the latest answer counts. A pause may be lifted early, so `lift_pause` excuses it.
        self.ledger.excused_until.pop(loop.id, None)
        if refusal.retry_at and refusal.reason != Reason.PAUSED:
            self.ledger.excused_until[loop.id] = refusal.retry_at
        self.note_waiting(loop, refusal)
        self.log(endings.of_refusal(self, asked, refusal, run_id))

    def end(self, lease: Lease, result: Result, at: float | None = None) -> None:
        from loopstate.decide import endings

        self.log(endings.of_lease(self, lease, result, at or self.now))

    def finish(self, report: Report) -> LogEntry | Lease | None:
        from loopstate.decide import endings

        change = endings.of_report(self, report)
        if isinstance(change, Lease):
            self.hold(change)
        elif change:
            self.log(change)
        return change

    def settle(self, finishing: int | None = None) -> None:
        """End whatever has run out."""
        self.end_timed_pauses()
        self.ledger.waits = [wait for wait in self.ledger.waits if wait.live(self.now)]
        for lock in self.ledger.locks:
            if not lock.live(self.now - _EXPIRED_LOCK_LIFE):
                self.release(lock.id)
        if self.ledger.runs:
            from loopstate.decide import endings

            for entry in endings.overdue(self, finishing):
                self.log(entry)

    def hold_pause(self, pause: HeldPause) -> None:
        """Add a pause to the ledger.

        It takes the place of one that is in force, whose line is then out of date.
        """
        earlier = self.ledger.pause_of(pause.loop)
        if earlier and earlier.made_at > pause.made_at:  # this one was held up on its way
            self.remember_lifted([pause.id])
            return
        if earlier:
            self.ledger.pauses.remove(earlier)
            pause = pause.but(path=earlier.path or pause.path)
        if earlier and earlier.id != pause.id:
            self.remember_lifted([earlier.id])
        self.ledger.pauses.append(pause)

    def end_timed_pauses(self) -> None:
        for pause in list(self.ledger.pauses):
            if pause.until and pause.until <= self.now:
                self.lift_pause(pause.loop)
                self.pause_lines = [line for line in self.pause_lines if line.id != pause.id]

    def lift_pause(self, scope: str) -> None:
        pause = self.ledger.pause_of(scope)
        if pause:
            self.ledger.pauses.remove(pause)
            self.remember_lifted([pause.id])
            self.ledger.excused_until[scope] = min(self.now, pause.until or self.now)

    def remember_lifted(self, ids: list[str]) -> None:
        known = dict.fromkeys(self.ledger.lifted_pauses + ids)
        self.ledger.lifted_pauses = list(known)[-_LIFTED_PAUSES:]

    def end_red_spell(self) -> None:
        """Record that main is not red, so that no open proposal answers its next red spell."""
        for proposal in self.ledger.proposals:
            proposal.work.pop(Watch.MAIN_RED, None)

    def see(self, loop: Loop) -> None:
        """Let the scheduler know a loop from now on."""
        from loopstate.decide import scheduling

        if loop.falls_due:
            self.ledger.scheduled[loop.id] = scheduling.memory_of(self, loop)

    def note_refusal(self, loop: Loop, refusal: Refusal, after_preflight: bool = False) -> bool:
        """Remember when the scheduler asks again. Returns whether the refusal is to be logged."""
        from loopstate.decide import scheduling

        is_news = scheduling.is_news(self, loop, refusal)
        # Whatever settles a proposal also ends this wait, so GitHub need not be asked each minute.
        may_find_other_work = after_preflight and refusal.reason != Reason.AWAITING_REVIEW
        self.ledger.scheduled[loop.id] = scheduling.memory_after(
            self, loop, refusal, may_find_other_work
        )
        self.note_waiting(loop, refusal)
        return is_news
