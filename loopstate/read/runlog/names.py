"""The names that a log's runs go by, before it is known which of them are loops."""

from __future__ import annotations

from loopstate.model.names import LOG_FILE
from loopstate.model.policy import Policy
from loopstate.read.runlog.cursor import Position
from loopstate.read.runlog.entry import EntryReader
from loopstate.read.runlog.scanner import Scanner


def names_in(log: bytes) -> list[str]:
    runs, _ = Scanner(LOG_FILE, EntryReader(Policy()), Position()).scan(log, last=True)
    return sorted({run.loop for run in runs})
