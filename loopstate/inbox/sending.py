"""Notify a person of each new item: once, whichever machine comes to it first."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from loopstate.inbox import notifier, review
from loopstate.inbox.channels import TIME_LIMIT, Channel, channels_of, send_unrecorded
from loopstate.inbox.listing import ListedItem
from loopstate.inbox.local import LocalInbox
from loopstate.machine import folders, settings
from loopstate.model.clock import MINUTE
from loopstate.model.inbox import Inbox, Item, ItemKind, Notice
from loopstate.model.record import Record
from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.store.records import INBOX, Records
from loopstate.system import environment, files

Value = TypeVar("Value")
_LONGEST_WAIT = 15 * MINUTE  # between tries


class Sent(Record):
    sent: list[str] = []  # ids
    trouble: str | None = None
    notifies: bool = True  # False if no way to notify is set up


def send(repo: Repository, shows_whole_inbox: bool = False) -> Sent:
    """Bring the inbox up to date, and send what is due. The first failure puts the rest off."""
    with environment.having({notifier.SENDER_VARIABLE: "1"}):
        has_ledger = review.review(repo, shows_whole_inbox)
        channels = channels_of(repo)
        if not channels:
            return Sent(notifies=False)
        if not has_ledger and files.is_full(repo.site.state_dir):
            return _tell_of_full_disk(repo)
        repo.clock.start()
        return _Sender(repo, channels, has_ledger).send_all()


def _tell_of_full_disk(repo: Repository) -> Sent:
    """Notify a person of a full disk, once.

    The other items wait, since nothing could record that they were sent.
    """
    trouble = f"the disk of {repo.site.root} is full"
    local = LocalInbox(repo.site.state_dir)
    if local.mark_full_disk():
        step = "Free some space. The loops then go on by themselves."
        notice = Notice(ItemKind.LEDGER, "full disk", f"No loop can run: {trouble}.", step)
        failure = send_unrecorded(repo, notice)
        if failure:
            local.unmark_full_disk()
            trouble += f", and {failure}"
    return Sent(trouble=trouble)


class _Sender:
    def __init__(self, repo: Repository, channels: list[Channel], has_ledger: bool) -> None:
        self._repo = repo
        self._channels = channels
        self._has_ledger = has_ledger

    def send_all(self) -> Sent:
        result = Sent()
        tried: set[str] = set()
        while True:
            item = self._update(partial(self._take_next, tried))
            if not item:
                return result
            tried.add(item.id)
            sent_by, trouble = self._send_once_for_the_machine(item)
            is_down = bool(trouble) and not sent_by
            self._update(partial(self._record, item.id, sent_by, trouble, is_down))
            if not trouble:
                result.sent.append(item.id)
                continue
            result.trouble = trouble
            if is_down:
                return result

    def _take_next(self, tried: set[str], inbox: Inbox) -> Item | None:
        """Take the next item that is due to be sent.

        Other senders keep off it for as long as this one can need, even if this one dies.
        """
        now = self._repo.clock()
        for item in inbox.unsent(now):
            if item.delivery and item.id not in tried:
                item.delivery.next_try = now + MINUTE + TIME_LIMIT * len(self._channels)
                return item
        return None

    def _send_once_for_the_machine(self, item: Item) -> tuple[list[str], str]:
        """Send an item. Damage to machine.yaml opens one in each repository, and is sent once."""
        if not item.place or item.place.path != folders.settings_file():
            return self._send(item)
        if not settings.mark_damage_told():
            return [], ""
        sent_by, trouble = self._send(item)
        if trouble:
            settings.unmark_damage_told()
        return sent_by, trouble

    def _send(self, item: Item) -> tuple[list[str], str]:
        """Send an item by each channel that lacks it.

        Return the channels that took it this time, and why another did not.
        """
        assert item.delivery
        sent_by, trouble = [], ""
        for channel in self._channels:
            if channel.name not in item.delivery.sent_by:
                failure = channel.send(ListedItem.of(item))
                trouble = trouble or failure
                if not failure:
                    sent_by.append(channel.name)
        return sent_by, trouble

    def _record(
        self, id: str, sent_by: list[str], trouble: str, is_down: bool, inbox: Inbox
    ) -> None:
        item = inbox.by_id().get(id)
        if not item or not item.delivery:
            return
        if not trouble:
            item.delivery = None
            return
        now = self._repo.clock()
        delivery = item.delivery
        delivery.sent_by += sent_by
        delivery.trouble = trouble
        delivery.failing_since = delivery.failing_since or now
        # At once the first time, and then after as long as it has been failing.
        delivery.next_try = now + min(now - delivery.failing_since, _LONGEST_WAIT)
        delivery.failures += 1
        if is_down:
            _put_others_off(inbox, now, delivery.next_try)

    def _update(self, change: Callable[[Inbox], Value]) -> Value:
        def in_the_ledger(records: Records) -> Value:
            inbox: Inbox = records.get(INBOX) or Inbox()
            result = change(inbox)
            records.put(INBOX, inbox if inbox.items else None)
            return result

        with commit.write_lock(self._repo):
            if self._has_ledger:
                return self._repo.choose_store().open().update(in_the_ledger)
            local = LocalInbox(self._repo.site.state_dir)
            inbox = local.inbox()
            result = change(inbox)
            local.save(inbox)
            return result


def _put_others_off(inbox: Inbox, now: float, until: float) -> None:
    for item in inbox.unsent(now):
        if item.delivery:
            item.delivery.next_try = until
