"""This clone's copy of the ledger's central record, as of its last write.

It shows when the ledger has been deleted, swapped or set back, and it brings the leases, their
numbers and the pauses back. It is only a copy: a damaged one counts as none.
"""

from __future__ import annotations

from loopstate.model.ledger import Ledger
from loopstate.model.site import Site
from loopstate.store import codec
from loopstate.system import files


class Witness:
    """What this clone last saw of the ledger.

    Make it before reading the ledger, or a write in between would look like a loss.
    """

    def __init__(self, site: Site) -> None:
        # Beside the state folder, so that deleting that folder does not go unnoticed.
        self._path = f"{site.state_dir}.witness" if site.git_dir else f"{site.state_dir}/witness"
        self._data = files.read_bytes(self._path) or b""

    def is_ahead_of(self, store_name: str, ledger: Ledger) -> bool:
        """Say whether this clone has seen the same store hold more than it does now."""
        try:
            seen_store, seen_id, seen_number = codec.loads(self._data.partition(b"\n")[0])
            return seen_store == store_name and (
                seen_id != ledger.id or bool(seen_number > ledger.last_number)
            )
        except (ValueError, TypeError):
            return False

    def ledger(self) -> Ledger:
        try:
            ledger = codec.loads(self._data.partition(b"\n")[2])
        except ValueError:
            return Ledger()
        return ledger if isinstance(ledger, Ledger) else Ledger()

    def save(self, store_name: str, ledger: Ledger, stored_text: str) -> None:
        summary = codec.dumps([store_name, ledger.id, ledger.last_number])
        data = f"{summary}\n{stored_text}".encode()
        if data != self._data:
            files.overwrite(self._path, data)
