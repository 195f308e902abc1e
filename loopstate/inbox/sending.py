"""Notify a person of each new item: once, whichever machine comes to it first."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeVar

from loopstate.inbox import notifier, review
from loopstate.inbox.listing import ListedItem
from loopstate.inbox.local import LocalInbox
from loopstate.machine import folders, settings
from loopstate.model.clock import MINUTE
from loopstate.model.inbox import Inbox, Item, ItemKind, Notice
from loopstate.model.names import NOTIFY_VARIABLE
from loopstate.model.record import Record
from loopstate.model.results import as_json
from loopstate.repository import commit, main_files
from loopstate.repository.files import Repository
from loopstate.store.records import INBOX, Records
from loopstate.system import desktop, environment, files, side_command

Value = TypeVar("Value")
_LONGEST_WAIT = 15 * MINUTE  # between tries

TIME_LIMIT = 30  # seconds


class Channel(Protocol):
    name: str  # it is stored, so it holds no secret

    def send(self, item: ListedItem) -> str:
        """Send an item, and return why that failed, or "" if it did not."""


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


def send_unrecorded(repo: Repository, notice: Notice) -> str:
    """Notify a person when no inbox can be kept. Returns why that failed, if every channel did."""
    return _send_by(channels_of(repo), notice, repo.clock())


def send_about_the_machine(root: str, notice: Notice, now: float) -> str:
    """Do the same for a listed repository that does not open."""
    return _send_by(_channels(os.path.basename(root), [], settings.load().notify), notice, now)


def _send_by(channels: list[Channel], notice: Notice, now: float) -> str:
    item = Inbox().tell(notice, now)
    assert item
    failures = [channel.send(ListedItem.of(item)) for channel in channels]
    return failures[0] if failures and all(failures) else ""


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


def channels_of(repo: Repository) -> list[Channel]:
    name = os.path.basename(repo.site.root)
    line, machines_line = notifier.command_of(repo), notifier.machines_command(repo)
    own: list[Channel] = []
    if line:
        own.append(_Command("notify", name, partial(main_files.failure_of, repo, line, TIME_LIMIT)))
    return _channels(name, own, None if machines_line == line else machines_line)


def _channels(
    repository: str, own: list[Channel], machines_line: str | list[str] | None
) -> list[Channel]:
    """Add the machine's channels to a repository's own. The desktop is for want of any other."""
    found = list(own)
    if machines_line:
        folder = os.path.dirname(folders.settings_file())
        run = partial(side_command.failure_of, machines_line, folder, TIME_LIMIT)
        found.append(_Command("machine's notify", repository, run))
    urls = os.environ.get(NOTIFY_VARIABLE, "").strip()
    if urls:
        found += _apprise_channels(urls, repository)
    if not found and os.environ.get(notifier.DESKTOP_VARIABLE):
        found.append(_Desktop(repository))
    return found


def _title(repository: str, item: ListedItem) -> str:
    return f"loopstate in {repository}: {item.kind} ({item.id})"


class _Command:
    def __init__(self, name: str, repository: str, failure_of: Callable[[bytes], str]) -> None:
        self.name = name
        self._repository = repository
        self._failure_of = failure_of

    def send(self, item: ListedItem) -> str:
        fields = as_json(item) | {"repository": self._repository}
        del fields["notified"], fields["notify_trouble"]
        failure = self._failure_of(f"{json.dumps(fields)}\n".encode())
        return failure and f"the {self.name} command {failure}"


class _Desktop:
    name = "desktop"

    def __init__(self, repository: str) -> None:
        self._repository = repository

    def send(self, item: ListedItem) -> str:
        title = _title(self._repository, item)
        return desktop.failure_to_notify(title, f"{item.text}\n{item.step}", TIME_LIMIT)


def _apprise_channels(urls: str, repository: str) -> list[Channel]:
    """Make a channel for each URL, so that a retry does not repeat what another has delivered."""
    try:
        from apprise.utils.parse import parse_urls
    except ImportError:
        return [
            _Broken("LOOPSTATE_NOTIFY needs Apprise: install loopstate with its `notify` extra")
        ]
    listed = parse_urls(urls)  # type: ignore[no-untyped-call]
    found: list[Channel] = []
    for number, url in enumerate(listed or [urls], 1):
        found.append(_Url(f"URL {number}", url, repository))
    return found


class _Url:
    def __init__(self, name: str, url: str, repository: str) -> None:
        self.name = name
        self._url = url
        self._repository = repository

    def send(self, item: ListedItem) -> str:
        import apprise

        service = apprise.Apprise()
        if not service.add(self._url):
            return f"Apprise cannot read {self.name} of LOOPSTATE_NOTIFY"
        # A chat service would take `@everyone` or `<!channel>` in an agent's text for a mention.
        body = f"{item.text}\n{item.step}".replace("@", "@\u200b").replace("<!", "<\u200b!")
        is_sent = service.notify(
            title=_title(self._repository, item),
            body=body,
            notify_type=apprise.NotifyType.WARNING,
            body_format=apprise.NotifyFormat.TEXT,
        )
        return "" if is_sent else f"{self.name} of LOOPSTATE_NOTIFY did not take it"


class _Broken:
    name = "Apprise"

    def __init__(self, why: str) -> None:
        self._why = why

    def send(self, item: ListedItem) -> str:
        return self._why
