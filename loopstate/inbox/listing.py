"""The one list that `inbox`, `status` and `audit` show."""

from __future__ import annotations

from loopstate.inbox import notifier, review, state_files
from loopstate.inbox.local import LocalInbox
from loopstate.model.clock import MINUTE, span
from loopstate.model.inbox import Item
from loopstate.model.names import STATE_FILE
from loopstate.model.places import Place
from loopstate.model.record import Record
from loopstate.model.results import Instant
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction

NEEDS_A_PERSON = "Needs a person"


class ListedItem(Record):
    id: str
    kind: str
    text: str
    step: str  # what to do next
    since: Instant
    loop: str | None
    path: str  # where its cause is written, or else the item itself
    line: int
    notified: bool
    notify_trouble: str | None  # why the last try to notify failed

    @classmethod
    def of(cls, item: Item, shown_at: Place | None = None) -> ListedItem:
        place = item.place or shown_at or Place(STATE_FILE)
        return ListedItem(
            id=item.id,
            kind=item.kind,
            text=item.text,
            step=item.step,
            since=Instant(item.since),
            loop=item.loop or None,
            path=place.path,
            line=place.line,
            notified=item.delivery is None,
            notify_trouble=(item.delivery and item.delivery.trouble) or None,
        )


class OpenItems(Record):
    NOT_IN_JSON = ("now",)

    items: list[ListedItem]
    notifies: bool  # whether this call has a way to notify
    now: float


def listing(repo: Repository) -> OpenItems:
    repo.require_files()
    found = views.look_anyway(repo, lambda transaction: items(repo, transaction))
    return OpenItems(found, notifier.is_set_up(repo), repo.clock())


def items(repo: Repository, transaction: Transaction) -> list[ListedItem]:
    """List the open items, oldest first, with those that the next write will open.

    It writes nothing.
    """
    state_files.take_in(repo, transaction)
    review.look_around(repo, transaction)
    if transaction.ledger_error:
        notice = review.trouble_notice(transaction.ledger_error)
        kept = LocalInbox(repo.site.state_dir).inbox()
        transaction.inbox.items |= kept.items
        transaction.add_notice(notice)
    places = {line.id: line.place for line in state_files.shown_lines(transaction.project)}
    return [ListedItem.of(item, places.get(item.id)) for item in transaction.inbox.open_items()]


def label(item: ListedItem, now: float) -> str:
    age = "new"
    if now - item.since >= MINUTE:
        age = f"{span(now - item.since)} old"
    return " · ".join(filter(None, (item.id, age, item.kind, item.loop)))


def sentences(item: ListedItem) -> list[str]:
    """Put an item into sentences: what happened, and what to do."""
    found = [item.text]
    if item.step:
        found.append(f"Next: {item.step}")
    if item.notify_trouble:
        found.append(f"Not sent yet: {item.notify_trouble}.")
    return found
