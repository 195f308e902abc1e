"""The ledger as named JSON records. Each store supplies the reads and commits the changes."""

from __future__ import annotations

from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import FORMAT
from loopstate.model.record import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol, TypeVar

    Value = TypeVar("Value")

    class Store(Protocol):
        shared: bool
        skew: float  # the clock difference between machines that it tolerates, in seconds

        def read(self, look: Callable[[Records], Value]) -> Value:
            """Look at the records. Changes are thrown away."""

        def update(self, change: Callable[[Records], Value]) -> Value:
            """Commit all of the changes or none. `change` may be called more than once."""


LEDGER, RUNS, LINES = "ledger", "runs", "log/"
OPERATIONS, ARTIFACTS, BLOBS, MERGES = "once/", "artifact/", "blob/", "merge/"


class Unreachable(LoopstateError):
    """The shared store did not take the transaction."""


class Records:
    def __init__(
        self, origin: str, read: Callable[[str], str | None], names: Callable[[str], list[str]]
    ) -> None:
        self.origin, self._read, self._names = origin, read, names
        self._stored: dict[str, str | None] = {}
        self.changes: dict[str, str | None] = {}
        version = self.get("format")
        if version not in (None, FORMAT):
            raise LoopstateError(
                f"the ledger ({origin}) has format {version}, and this loopstate reads format "
                f"{FORMAT}. Upgrade loopstate."
            )

    def _original(self, key: str) -> str | None:
        if key not in self._stored:
            self._stored[key] = self._read(key)
        return self._stored[key]

    def get(self, key: str) -> Any:
        text = self.changes[key] if key in self.changes else self._original(key)
        try:
            return None if text is None else decode(text)
        except (ValueError, KeyError) as error:
            raise damaged(self.origin, f"record {key!r}: {error}") from None

    def put(self, key: str, value: object) -> None:
        """Set a record, or with None delete it."""
        self.changes[key] = text = None if value is None else encode(value)
        if text == self._original(key):
            del self.changes[key]
        elif key != "format":
            self.put("format", FORMAT)

    def names(self, prefix: str = "") -> list[str]:
        names = {*self._names(prefix), *(key for key in self.changes if key.startswith(prefix))}
        return sorted(key for key in names if self.changes.get(key, "") is not None)


def pending_lines(records: Records) -> list[str]:
    """Log lines that were committed with their decisions, and may not be in the log yet."""
    return [line for key in records.names(LINES) for line in records.get(key) or ()]


def drop_lines(records: Records, done: set[str] | None) -> None:
    """Forget some pending lines, or with None all of them."""
    for key in records.names(LINES):
        left = [] if done is None else [line for line in records.get(key) if line not in done]
        records.put(key, left or None)


def damaged(origin: str, why: object) -> LoopstateError:
    return LoopstateError(
        f"the ledger ({origin}) is damaged: {why}. Delete it to start a new one; live leases come "
        "back from their mirrors, and spend from the log."
    )
