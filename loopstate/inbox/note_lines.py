"""Close a note's item when its line is checked, or is taken out of the Human Inbox by hand.

A line that goes in any other way, as by a stash, a reset or a rewrite of the whole file, leaves
its item open. A lost note may be all that an agent had to say.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cache, cached_property

from loopstate.model.clock import DAY, iso
from loopstate.model.inbox import RUNNERS, Item, ItemKind, Notice
from loopstate.model.text_lines import split_lines
from loopstate.read.cache import digest
from loopstate.repository import checkout
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction

_KEPT_WITHOUT_ITS_LINE = 35 * DAY  # it outlasts a month away

_HEADING = rb"#{1,6}[ \t]"
_CHECKED = r"\[[xX]\]|~~"
_WORDS_COMPARED = 30
_ENOUGH_FOR_THEM = 1000  # characters


def keep_closed(repo: Repository, transaction: Transaction, written: list[Notice]) -> None:
    """Keep a note closed whose committed line is back only because git undid its removal."""
    for notice in written:
        item = transaction.inbox.items.get(notice.subject)
        if item and item.cause_is_gone and item.commit and notice.place:
            path = notice.place.path
            is_gits = checkout.was_written_by_git(repo.site, path)
            item.is_dismissed = is_gits and _last_commit(repo, path) == item.commit


def follow(repo: Repository, transaction: Transaction, written: list[Notice]) -> None:
    """Compare the notes' items with the lines that the state files now have."""
    inbox, here, now = transaction.inbox, transaction.notes_seen_in, transaction.now
    places = {notice.subject: notice.place for notice in written}
    file = cache(lambda path: NoteFile(repo.reader.working.read(path)))
    for subject, item in inbox.items.items():
        if item.kind != ItemKind.NOTE or item.cause_is_gone:
            continue
        place = places.get(subject)
        if place:
            item.lost_at = 0
            if item.is_open and item.was_last_seen_in(here):
                file(place.path).remember_in(item, place.line)
        elif item.was_seen_in(here):
            if item.is_dismissed or (
                item.place and _was_settled(repo, item, file(item.place.path))
            ):
                inbox.settle(subject, now, here)
                item.commit = _last_commit(repo, item.place.path) if item.place else ""
            else:
                _lose(item, here, now)
        elif 0 < item.lost_at < now - _KEPT_WITHOUT_ITS_LINE:
            inbox.settle(subject, now, here)


def _was_settled(repo: Repository, item: Item, file: NoteFile) -> bool:
    if file.has_checked(item):
        return True
    if not file.differs_only_in_section_of(item):
        return False
    # A job's clone lacks the history to say more, and only sees lines that were committed.
    return RUNNERS in item.seen_in or not _was_undone(repo, item, file)


def _was_undone(repo: Repository, item: Item, file: NoteFile) -> bool:
    """Tell whether git has put back a version of the file from before the line was written."""
    from loopstate.system.git import file_at

    assert item.place
    root, path = repo.site.root, item.place.path
    if not checkout.was_written_by_git(repo.site, path):
        return False
    if NoteFile(file_at(root, "HEAD", path)).lines != file.lines:
        return False
    return not NoteFile(file_at(root, f"{_last_commit(repo, path)}^", path)).has(item)


def _last_commit(repo: Repository, path: str) -> str:
    """Find the last commit that changed a file, or give ""."""
    from loopstate.system.git import git_text

    if not repo.site.git_dir:
        return ""
    return git_text(repo.site.root, "rev-list", "-1", "HEAD", "--", path, check=False)


def _lose(item: Item, here: str, now: float) -> None:
    item.lose_in(here, now)
    day = iso(now + _KEPT_WITHOUT_ITS_LINE).partition("T")[0]
    item.step = f"Its line was dropped. Deal with it and close this item, or it closes on {day}."


class NoteFile:
    """One version of a state file, as evidence of what became of a note's line."""

    def __init__(self, data: bytes | None) -> None:
        self.lines = [line.rstrip() for line in split_lines(data or b"")[1]]
        self._starts = []  # of the sections
        for index, line in enumerate(self.lines):
            if line.startswith(b"#") and re.match(_HEADING, line):
                self._starts.append(index)
        self._rests: dict[int, str] = {}  # by section

    def remember_in(self, item: Item, line_number: int) -> None:
        """Record where the item's line stands, to compare a later version with this one."""
        section = bisect_left(self._starts, line_number) - 1
        item.heading = item.rest_of_file = ""
        if section >= 0:
            item.heading = self._headings[section]
            item.rest_of_file = self._rest(section)

    def differs_only_in_section_of(self, item: Item) -> bool:
        if item.heading not in self._headings:
            return False
        return self._rest(self._headings.index(item.heading)) == item.rest_of_file

    def has(self, item: Item) -> bool:
        return f" {_beginning(item)}" in f" {self._words}"

    def has_checked(self, item: Item) -> bool:
        """Say whether this version has the item's line checked or struck out."""
        beginning = _beginning(item)
        return any(words.startswith(beginning) for words in self._words_after_checks)

    @cached_property
    def _headings(self) -> list[str]:
        return [_digest([self.lines[start]]) for start in self._starts]

    def _rest(self, section: int) -> str:
        if section not in self._rests:
            start, end = [*self._starts, len(self.lines)][section : section + 2]
            self._rests[section] = _digest(self.lines[:start] + self.lines[end:])
        return self._rests[section]

    @cached_property
    def _text(self) -> str:
        return b"\n".join(self.lines).decode(errors="replace")

    @cached_property
    def _words(self) -> str:
        return _joined(_words_in(self._text))

    @cached_property
    def _words_after_checks(self) -> list[str]:
        parts = re.split(_CHECKED, self._text)[1:]
        return [_joined(_words_in(part[:_ENOUGH_FOR_THEM])) for part in parts]


def _digest(lines: list[bytes]) -> str:
    """Digest some lines. Blank lines do not count."""
    return digest(b"\n".join(filter(None, lines)))[:8]


def _beginning(item: Item) -> str:
    return _joined(_words_in(item.text)[:_WORDS_COMPARED])


def _words_in(text: str) -> list[str]:
    """List a text's words without its markup, which people and agents change freely."""
    return re.findall(r"\w+", text.casefold())


def _joined(words: list[str]) -> str:
    return " ".join(words) + " "
