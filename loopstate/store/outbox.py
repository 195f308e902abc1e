"""Results that the shared ledger could not take. They wait in the clone for its next write."""

from __future__ import annotations

from loopstate.model.errors import LoopstateError
from loopstate.model.runs import Report
from loopstate.store import codec
from loopstate.system.files import read_bytes, remove, splice


class Outbox:
    def __init__(self, state_dir: str) -> None:
        self._path = f"{state_dir}/undelivered.json"

    def reports(self) -> list[Report]:
        try:
            reports = codec.loads(read_bytes(self._path) or b"[]")
        except ValueError:
            reports = None
        if not isinstance(reports, list) or not all(isinstance(each, Report) for each in reports):
            raise LoopstateError(
                f"{self._path} is damaged. It holds results that the shared ledger has not had "
                "yet. Delete it, and those runs count as unreported."
            )
        return reports

    def add(self, report: Report) -> None:
        text = codec.dumps([*self.reports(), report])
        splice(self._path, lambda _: text.encode())

    def clear(self) -> None:
        remove(self._path)
