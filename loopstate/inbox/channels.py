"""The ways to reach a person: the `notify` command, and Apprise's URLs."""

from __future__ import annotations

import json
import os
from typing import Protocol

from loopstate.inbox.listing import ListedItem
from loopstate.model.names import NOTIFY_VARIABLE
from loopstate.model.results import as_json
from loopstate.repository import notifier
from loopstate.repository.files import Repository
from loopstate.system import side_command

TIME_LIMIT = 30  # seconds


class Channel(Protocol):
    name: str  # it is stored, so it holds no secret

    def send(self, item: ListedItem) -> str:
        """Why it failed, or "" if it did not."""


def channels_of(repo: Repository) -> list[Channel]:
    found: list[Channel] = []
    line = notifier.command_of(repo)
    if line:
        found.append(_Command(line, repo))
    urls = os.environ.get(NOTIFY_VARIABLE, "").strip()
    if urls:
        found += _apprise_channels(urls, repo)
    return found


def _name_of(repo: Repository) -> str:
    return os.path.basename(repo.site.root)


class _Command:
    name = "notify"

    def __init__(self, line: str | list[str], repo: Repository) -> None:
        self._line = line
        self._repo = repo

    def send(self, item: ListedItem) -> str:
        fields = as_json(item) | {"repository": _name_of(self._repo)}
        del fields["notified"], fields["notify_trouble"]
        data = f"{json.dumps(fields)}\n".encode()
        failure = side_command.failure_of(self._line, self._repo.site.root, TIME_LIMIT, data)
        return failure and f"the notify command {failure}"


def _apprise_channels(urls: str, repo: Repository) -> list[Channel]:
    """One for each URL, so that a retry does not repeat what another has delivered."""
    try:
        from apprise.utils.parse import parse_urls
    except ImportError:
        return [
            _Broken("LOOPSTATE_NOTIFY needs Apprise: install loopstate with its `notify` extra")
        ]
    listed = parse_urls(urls)  # type: ignore[no-untyped-call]
    found: list[Channel] = []
    for number, url in enumerate(listed or [urls], 1):
        found.append(_Url(f"URL {number}", url, _name_of(repo)))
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
            title=f"loopstate in {self._repository}: {item.kind} ({item.id})",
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
