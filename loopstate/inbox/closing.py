"""`inbox done`: a person closes items."""

from __future__ import annotations

from functools import partial

from loopstate.inbox import review, state_files
from loopstate.inbox.item_lines import with_line_checked
from loopstate.inbox.listing import ListedItem
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import MAX_TEXT, Item
from loopstate.model.ledger import CarriedNotes
from loopstate.model.record import Record
from loopstate.model.wording import one_line
from loopstate.repository import checkout, commit, notes
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import NOTES
from loopstate.system.files import splice


class Closed(Record):
    closed: list[ListedItem]


def done(repo: Repository, ids: list[str]) -> Closed:
    """Close the items with these ids.

    An id may be cut short. An item stays closed for as long as its cause lasts.
    """
    repo.require_files()

    def close(transaction: Transaction) -> list[ListedItem]:
        transaction.spares_checkout = True
        review.look_around(repo, transaction)
        open_items = transaction.inbox.open_items()
        named = {item.id: item for item in (_named(open_items, id) for id in ids)}
        closed = [ListedItem.of(item) for item in named.values()]
        for item in named.values():
            transaction.inbox.dismiss(item, transaction.now)
        _check_carried_lines(repo, transaction, {item.text for item in closed})
        review.look_around(repo, transaction)  # one of them may have stood for another cause too
        return closed

    closed = commit.update(repo, close)
    with commit.write_lock(repo):
        _check_written_lines(repo.fresh(), {item.text for item in closed})
    return Closed(closed)


def _named(items: list[Item], id: str) -> Item:
    matches = [item for item in items if id.strip() and item.id.startswith(id.strip().lower())]
    if not matches:
        raise LoopstateError(f"no open item has the id {id!r}. `loopstate inbox` lists them.")
    if len(matches) > 1:
        raise LoopstateError(f"{len(matches)} items' ids start with {id!r}. Give more of it.")
    return matches[0]


def _check_written_lines(repo: Repository, texts: set[str]) -> None:
    """Check the lines with these texts, so that their writers see that they are dealt with."""
    for notice in state_files.written_notices(repo.project.notes, ""):
        assert notice.place
        path = repo.site.path(notice.place.path)
        if one_line(notice.text, MAX_TEXT) in texts and checkout.may_change(
            repo, notice.place.path
        ):
            splice(path, partial(with_line_checked, number=notice.place.line), repo.site.state_dir)


def _check_carried_lines(repo: Repository, transaction: Transaction, texts: set[str]) -> None:
    """Do the same in the ledger's notes, which the checkout may lack, and the next run gets."""
    for key in transaction.records.names(NOTES):
        name, carried = key.removeprefix(NOTES), transaction.records.get(key)
        data = carried.data
        for notice in state_files.written_notices(notes.as_read(repo, name, data).notes, ""):
            assert notice.place
            if notice.place.path == name and one_line(notice.text, MAX_TEXT) in texts:
                data = with_line_checked(data, notice.place.line)
        transaction.records.put(key, CarriedNotes.of(data, carried.base_data, carried.base_at))
