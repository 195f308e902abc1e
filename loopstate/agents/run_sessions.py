"""How the hooks tell `run` of the agents' sessions, which their output may never name."""

from __future__ import annotations

import glob
import os

from loopstate.model.record import Record, decode, encode
from loopstate.model.terms import AgentName
from loopstate.system import files

VARIABLE = "LOOPSTATE_SESSIONS"  # has the file's path


class NamedSession(Record):
    agent: AgentName
    session: str
    transcript: str


def path_for(state_dir: str, run_id: str) -> str:
    return f"{state_dir}/sessions-{run_id}"


def add(path: str, session: NamedSession) -> None:
    with open(path, "a") as file:
        file.write(encode(session) + "\n")


def read(path: str) -> list[NamedSession]:
    if not os.path.exists(path):
        return []
    *lines, _being_written = (files.read_bytes(path) or b"").split(b"\n")
    return [decode(line) for line in lines]


def remove(path: str) -> None:
    """With the call logs that lie beside it.

    A glob that names one run would stay in fnmatch's cache, and make the daemon grow with each.
    """
    folder = glob.escape(os.path.dirname(path))
    for each in glob.glob(f"{folder}/sessions-*"):
        if each.startswith(path):
            files.remove(each)
