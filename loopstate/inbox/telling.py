"""A draft with an inbox: the changes that a person must hear of open and close its items."""

from __future__ import annotations

from functools import cached_property

from loopstate.decide.situation import LogEntry
from loopstate.model.history import History
from loopstate.model.inbox import RUNNERS, Inbox, Item, ItemKind, Notice
from loopstate.model.ledger import HeldPause, Ledger, Stall
from loopstate.model.notes import EVERY_LOOP, Project
from loopstate.model.runs import LOG_ROUNDING, Run
from loopstate.model.terms import Driver, Reason
from loopstate.repository.draft import Draft
from loopstate.store.records import INBOX, LEDGER, Records
from loopstate.system import ci

_EXPLAIN_A_STALL = (ItemKind.BREAKER, ItemKind.RATE_LIMIT, ItemKind.COLLISION, ItemKind.SILENT_LOOP)


class TellingDraft(Draft):
    def __init__(self, project: Project, records: Records, history: History, now: float) -> None:
        super().__init__(project, records.get(LEDGER) or Ledger(), history, now)
        self.records = records
        self.checkout = ""  # the id of the root's
        self.is_on_main = True  # or else its files say nothing of what needs a person
        self.new_item_ids: set[str] = set()

    @cached_property
    def inbox(self) -> Inbox:
        return self.records.get(INBOX) or Inbox()

    @property
    def involves_the_inbox(self) -> bool:
        in_files = any(notes.inbox or notes.shown_items for notes in self.project.notes)
        return in_files or bool(self.inbox.items)

    @property
    def files_seen_in(self) -> str:
        """Who has seen a cause in the files: this checkout or, in a CI job, all runners.

        No later job meets a runner's checkout, so any job may find that a cause is gone.
        """
        if ci.is_in_a_job():
            return RUNNERS
        return self.checkout

    @property
    def notes_seen_in(self) -> str:
        """Who has seen a note: this checkout, marked as a runner's in a CI job.

        A note that a job writes and does not commit must outlive that job.
        """
        if self.files_seen_in == RUNNERS:
            return RUNNERS + self.checkout
        return self.checkout

    def add_notice(self, notice: Notice) -> None:
        """Open an item for it, unless it has one."""
        item = self.inbox.tell(notice, self.now)
        if item:
            item.told_in = self.checkout
            self.new_item_ids.add(item.id)

    def add_news(self, notice: Notice) -> None:
        """Open an item for an event, which counts again once a person has closed it.

        A lasting cause does not.
        """
        earlier = self.inbox.items.get(notice.subject)
        if earlier and earlier.is_dismissed:
            self.inbox.settle(notice.subject, self.now)
        self.add_notice(notice)

    def tell(self, kind: str, key: str, text: str, step: str = "", loop: str = "") -> None:
        """Open an item, unless its cause has one.

        `text` says what happened, and `step` what a person does next.
        """
        self.add_notice(Notice(kind, key, text, step, loop))

    def untell(self, kind: str, key: str) -> None:
        """Close an item, if there is one, now that its cause is gone."""
        if self.inbox.items:
            self.inbox.settle(Notice(kind, key, "").subject, self.now)

    def tell_all(self, kind: str, notices: list[Notice]) -> None:
        """Make these the items of their kind, and close the others."""
        seen_in = self.files_seen_in
        if not self.is_on_main and kind != ItemKind.DAMAGE:  # damage stops loops on any branch
            notices, seen_in = [each for each in notices if not each.seen_in], ""
        for notice in notices:
            self.add_notice(notice)
        self.inbox.settle_others(kind, notices, seen_in, self.now)

    def tell_of_breakers(self) -> None:
        from loopstate.inbox import notices

        found = notices.of_breakers(self, self.files_seen_in)
        for item in self.inbox.open_items(ItemKind.GUARD):
            found = self._without_those_behind(item, found)
        self.tell_all(ItemKind.BREAKER, found)

    def _without_those_behind(self, guard_item: Item, breakers: list[Notice]) -> list[Notice]:
        """Leave out the breakers that a guard's refusals have opened.

        One problem makes one item, so the guard's also tells of a breaker that it has opened.
        """
        loop = guard_item.loop
        remark = f" Its breaker is open too: mend the cause, and run `loopstate resume {loop}`."
        guard_item.step = guard_item.step.removesuffix(remark)
        runs = self.history.served(loop, self.now)
        if not runs or runs[-1].reason != Reason.GUARD:
            return breakers
        others = [each for each in breakers if each.loop != loop or self._is_told_apart(each)]
        if others != breakers:
            guard_item.step += remark
        return others

    def _is_told_apart(self, breaker: Notice) -> bool:
        """Say whether a breaker rests on a file, or was open before the guard refused a run."""
        item = self.inbox.items.get(breaker.subject)
        return bool(breaker.seen_in) or (item is not None and not item.cause_is_gone)

    def tell_of_collisions(self) -> None:
        from loopstate.inbox import notices

        self.tell_all(ItemKind.COLLISION, notices.of_collisions(self, self.files_seen_in))

    def tell_of_holds(self) -> None:
        from loopstate.decide import rate_limits

        self.tell_all(ItemKind.RATE_LIMIT, rate_limits.notices(self))

    def tell_of_stalls(self) -> None:
        from loopstate.decide import stalls

        self.tell_all(ItemKind.STALLED, stalls.notices(self))

    def tell_of_pause(self, scope: str, cause: str) -> None:
        """Open an item for a pause that a person may not know of."""
        if scope == EVERY_LOOP:
            step = "If they may go on, run `loopstate resume`."
            self.tell(ItemKind.PAUSE, scope, f"All loops are paused: {cause}.", step)
        else:
            step = f"If it may go on, run `loopstate resume {scope}`."
            self.tell(ItemKind.PAUSE, scope, f"{scope} is paused: {cause}.", step, scope)

    def hold_pause(self, pause: HeldPause) -> None:
        super().hold_pause(pause)
        if pause.news:
            self.tell_of_pause(pause.loop, pause.news)

    def lift_pause(self, scope: str) -> None:
        super().lift_pause(scope)
        self.untell(ItemKind.PAUSE, scope)

    def hear(self, loop: str) -> None:
        super().hear(loop)
        self.untell(ItemKind.SILENT_LOOP, loop)

    def note_stall(self, loop: str, stall: Stall | None) -> None:
        if stall and self._has_told_about([loop, *stall.blocked_by]):
            stall = None  # one problem makes one item
        before = self.ledger.stalls.get(loop)
        super().note_stall(loop, stall)
        if any(each and each.cause for each in (before, stall)):
            self.tell_of_stalls()

    def _has_told_about(self, loops: list[str]) -> bool:
        for item in self.inbox.items.values():
            if item.kind in _EXPLAIN_A_STALL and item.loop in loops and not item.cause_is_gone:
                return True
        return False

    def log(self, entry: LogEntry) -> None:
        lease = self.ledger.run_of(entry.run.loop, entry.run.lease)
        super().log(entry)
        if entry.run.started:
            self.tell_of_breakers()
            self.tell_of_holds()
            has_output = lease is not None and lease.driver == Driver.RUN
            self._tell_of_escalation(entry.run, has_output)

    def _tell_of_escalation(self, run: Run, has_output: bool) -> None:
        key = " ".join([run.loop, *run.targets])
        if not run.outcome.lower().startswith("escalat"):
            if run.targets and run.is_attempt:  # it has taken that work up again
                self.untell(ItemKind.ESCALATED, key)
            return
        for note in self.inbox.open_items(ItemKind.NOTE):
            if note.since >= run.at - LOG_ROUNDING and note.loop in ("", run.loop):
                return  # it has said so in its own words
        what = self.links.describe_all(run.targets) or "its work"
        step = "Read its notes. Then close this item."
        if has_output:
            step = f"Read `loopstate log --show {run.lease}`, or its notes. Then close this item."
        notice = Notice(
            ItemKind.ESCALATED, key, f"{run.loop} has escalated {what}.", step, run.loop
        )
        if run.targets:
            self.add_notice(notice)
        else:  # nothing says that it is the matter which a person has closed
            self.add_news(notice)
