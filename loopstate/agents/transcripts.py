"""Follow a session's transcripts: each line is read once, however often we look."""

from __future__ import annotations

import contextlib
import json
import os

from loopstate.agents.adapter import adapter_for
from loopstate.agents.readings import HiddenSpend, ModelCall, Reading, TurnEnd, TurnGoesOn, mapping
from loopstate.agents.tally import Bill, CallTally
from loopstate.model.record import Record
from loopstate.model.terms import AgentName

_SLACK = 2  # seconds, by which a file's time may be behind the clock
_NO_SUCH_FILE = (OSError, ValueError)  # it has just gone, or the session's id is no file's name


class Transcripts(Record):
    agent: AgentName
    session: str
    since: float  # by the real clock; what is older belongs to earlier turns
    tally: CallTally
    named: str = ""  # the session's own, if a hook has named it
    offsets: dict[str, int] = {}
    end: TurnEnd | None = None  # unless the session has gone on after it
    sent_back_at: float = 0  # when another hook last made the turn go on
    hides_spend: bool = False
    has_earlier_turns: bool = False

    @property
    def bill(self) -> Bill:
        return Bill([self.tally])

    def skip_the_past(self) -> None:
        for path in self._paths():
            with contextlib.suppress(*_NO_SUCH_FILE):
                self.offsets[path] = os.path.getsize(path)

    def catch_up(self) -> None:
        paths = self._paths()
        if paths and not self.named:  # a search through all of the user's sessions is made once
            self.named = paths[0]
        for position, path in enumerate(paths):
            with contextlib.suppress(*_NO_SUCH_FILE):
                self._read(path, is_main=position == 0)

    def _paths(self) -> list[str]:
        try:
            return adapter_for(self.agent).transcripts(
                self.session, self.named, self.since - _SLACK
            )
        except _NO_SUCH_FILE:
            return []

    def _read(self, path: str, is_main: bool) -> None:
        status = os.stat(path)
        offset = self.offsets.get(path, 0)
        if status.st_size == offset or status.st_mtime < self.since - _SLACK:
            return
        if status.st_size < offset:  # it was written anew; times and ids tell what is known
            offset = 0
        adapter = adapter_for(self.agent)
        with open(path, "rb") as file:
            file.seek(offset)
            for line in file:
                try:
                    row = mapping(json.loads(line))
                except (ValueError, RecursionError):
                    if not line.endswith(b"\n"):  # it is still being written
                        break
                    row = {}
                offset += len(line)
                for reading in adapter.read_transcript(row):
                    self._take(reading, is_main)
        self.offsets[path] = offset

    def _take(self, reading: Reading, is_main: bool) -> None:
        if reading.at is not None and reading.at < self.since:
            self.has_earlier_turns = True
        elif isinstance(reading, HiddenSpend):
            self.hides_spend = True
        elif isinstance(reading, TurnEnd) and is_main:
            self.end = reading
        elif isinstance(reading, TurnGoesOn):
            self.sent_back_at = reading.at or 0
        elif isinstance(reading, ModelCall):
            self.tally.add(reading)
            if is_main:
                self.end = None
