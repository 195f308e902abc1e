"""The ways in which a person is notified: a command, Apprise's URLs, or the desktop."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import partial
from typing import Protocol

from loopstate.inbox import notifier
from loopstate.inbox.listing import ListedItem
from loopstate.machine import folders, settings
from loopstate.model.inbox import Inbox, Notice
from loopstate.model.names import NOTIFY_VARIABLE
from loopstate.model.results import as_json
from loopstate.repository import main_files
from loopstate.repository.files import Repository
from loopstate.system import desktop, side_command

TIME_LIMIT = 30  # seconds


class Channel(Protocol):
    name: str  # it is stored, so it holds no secret

    def send(self, item: ListedItem) -> str:
        """Send an item, and return why that failed, or "" if it did not."""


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
