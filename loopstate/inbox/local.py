"""What this clone must keep for a person without the ledger, since that may be what is broken."""

from __future__ import annotations

import os

from loopstate.model.inbox import Inbox, LastReview
from loopstate.store import codec
from loopstate.system import files
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import TypeVar

    Kept = TypeVar("Kept", Inbox, LastReview)


class LocalInbox:
    """Write it under the write lock. A damaged file counts as an empty one."""

    def __init__(self, state_dir: str) -> None:
        self._items_path = f"{state_dir}/inbox.json"
        self._review_path = f"{state_dir}/review.json"

    def inbox(self) -> Inbox:
        return _read(self._items_path, Inbox)

    def save(self, inbox: Inbox) -> None:
        if inbox.items:
            files.replace(self._items_path, codec.dumps(inbox).encode())
        elif os.path.exists(self._items_path):
            files.remove(self._items_path)

    def last_review(self) -> LastReview:
        return _read(self._review_path, LastReview)

    def save_review(self, review: LastReview) -> None:
        files.replace(self._review_path, codec.dumps(review).encode())


def _read(path: str, kind: type[Kept]) -> Kept:
    try:
        value = codec.loads(files.read_bytes(path) or b"null")
    except (OSError, ValueError):
        return kind()
    return value if isinstance(value, kind) else kind()
