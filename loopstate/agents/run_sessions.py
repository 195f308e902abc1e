"""How the hooks tell `run` of the agents' sessions, which their output may never name."""

from __future__ import annotations

import contextlib
import os

from loopstate.model.names import SESSIONS_FILE_PREFIX
from loopstate.model.record import Record, decode, encode
from loopstate.model.terms import AgentName
from loopstate.system import files

VARIABLE = "LOOPSTATE_SESSIONS"  # has the file's path


class NamedSession(Record):
    agent: AgentName
    session: str
    transcript: str


def path_for(state_dir: str, run_id: str) -> str:
    return f"{state_dir}/{SESSIONS_FILE_PREFIX}{run_id}"


def add(path: str, session: NamedSession) -> None:
    with open(path, "a") as file:
        file.write(encode(session) + "\n")


def read(path: str) -> list[NamedSession]:
    """List the sessions that the hooks have named.

    A line may be half written, and the run's command can write there too.
    """
    found = []
    with contextlib.suppress(OSError), open(path, "rb") as file:
        for line in file:
            with contextlib.suppress(ValueError, TypeError, KeyError):
                found.append(decode(line))
    return [each for each in found if isinstance(each, NamedSession)]


def remove(path: str) -> None:
    """Remove the file, with the call logs that lie beside it."""
    folder, own_name = os.path.split(path)
    with contextlib.suppress(OSError):  # a run's result must not be lost over them
        for name in os.listdir(folder):
            if name.startswith(own_name):
                files.remove(f"{folder}/{name}")
