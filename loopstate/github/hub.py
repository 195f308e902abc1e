"""Our repository on GitHub, for the calls that write to it, or that must not use a kept answer."""

from __future__ import annotations

import re
from typing import Any

from loopstate.github.address import Address, NotOnGitHub, find_address
from loopstate.github.gh import Gh
from loopstate.model.policy import Policy

_TIME_LIMIT = 30  # seconds, for each call
_LONGEST_BODY = 60_000  # characters; GitHub takes 65,536
_UNSEEN_SPACE = "\u200b"
_MENTION = rf"@(?!{_UNSEEN_SPACE})"
_CLOSING_KEYWORD = r"(?i)(?<=\b[cfr])(?=(?:los|ix|esolv)[esd]*[\s:]*\S{0,200}(?:#|gh-|/)\d)"


class Hub:
    def __init__(self, folder: str, address: Address) -> None:
        self._folder = folder
        self.address = address

    @classmethod
    def find(cls, folder: str, policy: Policy) -> Hub | None:
        """Find it, unless the remote is elsewhere or LOOP.md says `github: false`."""
        if is_turned_off(policy):
            return None
        try:
            return cls(folder, find_address(Gh(folder, _TIME_LIMIT), policy.remote))
        except NotOnGitHub:
            return None

    @property
    def gh(self) -> Gh:
        return Gh(self._folder, _TIME_LIMIT)

    def get(self, path: str) -> Any:
        return self.gh.api(self.address.host, f"repos/{self.address.name}/{path}")

    def send(self, method: str, path: str, **fields: Any) -> Any:
        """Write to GitHub. Whatever a title or a body says, it sets nothing off there."""
        for name in fields.keys() & {"title", "body"}:
            fields[name] = _inert(fields[name])
        return self.gh.api(self.address.host, f"repos/{self.address.name}/{path}", method, fields)


def is_turned_off(policy: Policy) -> bool:
    return "github" in policy.places and not policy.github


def _inert(text: str) -> str:
    """Break each mention and each keyword that would close an issue, with a space of no width.

    A code block would not do, since a squash makes the text a commit's message.
    """
    if len(text) > _LONGEST_BODY:
        text = text[:_LONGEST_BODY] + "\n\n… The rest is cut."
    return re.sub(_CLOSING_KEYWORD, _UNSEEN_SPACE, re.sub(_MENTION, f"@{_UNSEEN_SPACE}", text))
