"""Follow each note's line in the state files. If it goes, was it removed on purpose, or lost?

In doubt it was lost, and its item stays open. To close that costs a person one click, but a
lost note may be all that an agent had to say.
"""

from __future__ import annotations

from loopstate.inbox.note_file import NoteFile
from loopstate.model.clock import DAY, iso
from loopstate.model.inbox import RUNNERS, Item, ItemKind, Notice
from loopstate.model.notes import ShownItem
from loopstate.model.places import Place
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.inbox.note_history import NoteHistory

_KEPT_WITHOUT_ITS_LINE = 35 * DAY  # it outlasts a month away


class NoteLines:
    def __init__(self, repo: Repository, transaction: Transaction) -> None:
        self._repo = repo
        self._transaction = transaction
        self._here = transaction.notes_seen_in
        self._state_file = repo.state_file.removeprefix(f"{repo.site.root}/")
        self._files: dict[str, NoteFile] = {}  # by path
        self._histories: dict[str, NoteHistory] = {}

    def keep_closed(self, written: list[Notice]) -> None:
        """A committed line that comes back because git undid its check or removal opens nothing."""
        for notice in written:
            item = self._transaction.inbox.items.get(notice.subject)
            if item and item.cause_is_gone and notice.place:
                item.is_dismissed = self._history(notice.place.path).is_back_at(item.commit)

    def follow(self, written: list[Notice], shown: list[ShownItem]) -> None:
        """`written` has the lines in their writers' words, and `shown` our own."""
        inbox = self._transaction.inbox
        places = {notice.subject: notice.place for notice in written}
        our_lines = {line.id: line.place for line in shown}
        keeps_other_notes = any(map(self._is_an_older_note_of_state_file, written))
        for subject, item in inbox.items.items():
            if item.kind != ItemKind.NOTE or item.cause_is_gone:
                continue
            place = places.get(subject)
            if place:
                item.lost_at = 0
                if item.is_open and item.was_last_seen_in(self._here):
                    self._file(place.path).remember_in(item, place.line)
            elif item.was_seen_in(self._here):
                self._judge_absence(subject, item)
            elif item.lost_at and item.is_open:
                self._follow_our_line(subject, item, our_lines.get(item.id), keeps_other_notes)

    def is_set_aside(self, item: Item) -> bool:
        """Our line in its place would then stand in the way of `git stash pop` or `git switch`."""
        if not self._repo.reader.is_on_main:
            return True
        return self._history(self._state_file).has_stashed(item)

    def _is_an_older_note_of_state_file(self, notice: Notice) -> bool:
        item = self._transaction.inbox.items.get(notice.subject)
        if not item or item.id in self._transaction.new_item_ids or not notice.place:
            return False
        return notice.place.path == self._state_file

    def _judge_absence(self, subject: str, item: Item) -> None:
        if item.is_dismissed or self._was_removed_on_purpose(item):
            self._close(subject, item)
            return
        item.lose_in(self._here, self._transaction.now)
        day = iso(item.lost_at + _KEPT_WITHOUT_ITS_LINE).partition("T")[0]
        item.step = (
            f"Its line was dropped. Deal with it and close this item, or it closes on {day}."
        )

    def _was_removed_on_purpose(self, item: Item) -> bool:
        if not item.place:
            return False
        path = item.place.path
        if self._file(path).has_checked(item):
            return True
        if not self._file(path).differs_only_in_section_of(item):
            return False
        if RUNNERS in item.seen_in and self._here.startswith(RUNNERS):
            return True  # it was committed, and a job's clone lacks the history to say more
        return not self._history(path).has_undone(item)

    def _follow_our_line(
        self, subject: str, item: Item, place: Place | None, keeps_other_notes: bool
    ) -> None:
        """It stands in for a lost one. Whoever picks that out of the list means it."""
        if item.lost_at < self._transaction.now - _KEPT_WITHOUT_ITS_LINE:
            self._close(subject, item)
            return
        if self._transaction.shared and item.told_in != self._transaction.checkout:
            return
        is_picked_out = item.place and not place and keeps_other_notes
        if is_picked_out and not self._history(self._state_file).has_undone(item):
            self._close(subject, item)
        item.place = place

    def _close(self, subject: str, item: Item) -> None:
        self._transaction.inbox.settle(subject, self._transaction.now, self._here)
        if item.place:
            item.commit = self._history(item.place.path).last_commit

    def _file(self, path: str) -> NoteFile:
        if path not in self._files:
            self._files[path] = NoteFile(self._repo.reader.working.read(path))
        return self._files[path]

    def _history(self, path: str) -> NoteHistory:
        from loopstate.inbox.note_history import NoteHistory

        if path not in self._histories:
            self._histories[path] = NoteHistory(self._repo.site, path, self._file(path))
        return self._histories[path]
