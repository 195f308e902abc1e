"""The ledger as named JSON records. Each store supplies the reads and commits the changes."""

from __future__ import annotations

from collections.abc import Callable

from loopstate.model.errors import LoopstateError
from loopstate.store import codec
from loopstate.store.format import FORMAT
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any, Protocol, TypeVar

    Value = TypeVar("Value")

    class Store(Protocol):
        name: str  # tells it from the other stores that this clone may use
        shared: bool
        skew: float  # the clock difference between machines that it tolerates, in seconds

        def read(self, look: Callable[[Records], Value]) -> Value:
            """Look at the records. Changes are thrown away."""

        def update(self, change: Callable[[Records], Value]) -> Value:
            """Commit all of the changes or none. `change` may be called more than once."""


# The records' keys. One that ends in a slash starts the keys of many.
FORMAT_KEY = "format"
LEDGER = "ledger"
RUNS = "runs"
INBOX = "inbox"
MARKS = "marks/"
HANDOVERS = "handover/"
NOTES = "notes/"
SETTLED = "settled"  # proposals
SUMMARIES = "summary/"  # of the open proposals
LINES = "log/"
OPERATIONS = "once/"
UNSETTLED = "unsettled"  # the keys of the operations that may need a person
CONFLICT_KEYS = "conflict/"
ARTIFACTS = "artifact/"
BLOBS = "blob/"
FAILED_LANDINGS = "merge/"
COMMITS = "commits"  # the git store's own


class Unreachable(LoopstateError):
    """The error for a transaction that the shared store did not take."""


class Records:
    def __init__(
        self, origin: str, read: Callable[[str], str | None], names: Callable[[str], list[str]]
    ) -> None:
        self.origin = origin
        self.changes: dict[str, str | None] = {}
        self._read = read
        self._names = names
        self._stored: dict[str, str | None] = {}
        version = self.get(FORMAT_KEY)
        if version not in (None, *range(1, FORMAT + 1)):
            raise LoopstateError(
                f"the ledger ({origin}) has format {version}, and this loopstate reads format "
                f"{FORMAT}. Upgrade loopstate."
            )

    @classmethod
    def empty(cls) -> Records:
        return cls("", read=lambda _: None, names=lambda _: [])

    def _original(self, key: str) -> str | None:
        if key not in self._stored:
            self._stored[key] = self._read(key)
        return self._stored[key]

    def text(self, key: str) -> str:
        """Return a record as it is stored, or "" if there is none."""
        if key in self.changes:
            return self.changes[key] or ""
        return self._original(key) or ""

    def get(self, key: str) -> Any:
        text = self.text(key)
        if not text:
            return None
        try:
            return codec.loads(text)
        except ValueError as error:
            raise damaged(self.origin, f"record {key!r}: {error}") from None

    def get_all(self, prefix: str) -> list[Any]:
        return [self.get(key) for key in self.names(prefix)]

    def put(self, key: str, value: object) -> None:
        """Set a record, or with None delete it."""
        text = None if value is None else codec.dumps(value)
        if text == self._original(key):
            self.changes.pop(key, None)
            return
        self.changes[key] = text
        if key != FORMAT_KEY:
            self.put(FORMAT_KEY, FORMAT)

    def names(self, prefix: str = "") -> list[str]:
        names = set(self._names(prefix))
        for key, text in self.changes.items():
            if text is None:
                names.discard(key)
            elif key.startswith(prefix):
                names.add(key)
        return sorted(names)


def damaged(origin: str, why: object) -> LoopstateError:
    return LoopstateError(
        f"the ledger ({origin}) is damaged: {why}. Delete it to start a new one; leases and pauses "
        "come back from this clone's copy, and spend from the log."
    )
