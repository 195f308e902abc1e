"""What this clone must keep for a person without the ledger, since that may be what is broken."""

from __future__ import annotations

import contextlib
import os
import time

from loopstate.model.clock import MINUTE
from loopstate.model.inbox import Inbox, LastReview
from loopstate.store import codec
from loopstate.system import files
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import TypeVar

    Kept = TypeVar("Kept", Inbox, LastReview)

_TO_CATCH_UP = 30 * MINUTE  # after waking, for whatever starts the loops


class LocalInbox:
    """The inbox that this clone keeps in a file of its own.

    Write it under the write lock. A damaged file counts as an empty one.
    """

    def __init__(self, state_dir: str) -> None:
        self._items_path = f"{state_dir}/inbox.json"
        self._review_path = f"{state_dir}/review.json"
        self._awake_path = f"{state_dir}/awake"
        self._state_dir = state_dir
        self._full_disk_mark = f"{state_dir}/told-of-full-disk"

    def inbox(self) -> Inbox:
        return _read(self._items_path, Inbox)

    def save(self, inbox: Inbox) -> None:
        if inbox.items:
            files.replace(self._items_path, codec.dumps(inbox).encode())
        elif os.path.exists(self._items_path):
            files.remove(self._items_path)

    def mark_full_disk(self) -> bool:
        """Note that a person is being told of a full disk. Returns False if one has been."""
        try:
            files.create_empty(self._full_disk_mark)
        except FileExistsError:
            return False
        except OSError:  # it is out of inodes, so a file that we can spare gives up its own
            os.rename(self._review_path, self._full_disk_mark)
        return True

    def unmark_full_disk(self) -> None:
        files.remove(self._full_disk_mark)

    def unmark_if_there_is_room(self) -> None:
        if os.path.exists(self._full_disk_mark) and not files.is_full(self._state_dir):
            self.unmark_full_disk()

    def has_just_woken(self) -> bool:
        """Say whether the machine has slept or restarted, and is not known to be long awake."""
        try:
            offset, woke_at = map(float, (files.read_bytes(self._awake_path) or b"").split())
        except (OSError, ValueError):
            return False
        return abs(_sleep_offset() - offset) > MINUTE or 0 <= time.time() - woke_at < _TO_CATCH_UP

    def note_waking(self) -> None:
        noted = (files.read_bytes(self._awake_path) or b"").split()
        with contextlib.suppress(ValueError):
            if noted and abs(_sleep_offset() - float(noted[0])) <= MINUTE:
                return
        woke_at = time.time() if noted else 0
        files.overwrite(self._awake_path, b"%d %d" % (_sleep_offset(), woke_at))

    def last_review(self) -> LastReview:
        return _read(self._review_path, LastReview)

    def save_review(self, review: LastReview) -> None:
        files.replace(self._review_path, codec.dumps(review).encode())


def _sleep_offset() -> float:
    """Give a figure that stays the same until the machine sleeps: one clock stops, and one not."""
    return time.time() - time.monotonic()


def _read(path: str, kind: type[Kept]) -> Kept:
    try:
        value = codec.loads(files.read_bytes(path) or b"null")
    except (OSError, ValueError):
        return kind()
    return value if isinstance(value, kind) else kind()
