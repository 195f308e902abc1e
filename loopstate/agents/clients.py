"""The agent's own process. This loads psutil, so import it only when it is needed."""

from __future__ import annotations

import contextlib
import os
from pathlib import PurePath

import psutil

from loopstate.agents.adapter import adapter_for
from loopstate.agents.events import HookEvent
from loopstate.agents.hooked_run import Client
from loopstate.system.polling import tries
from loopstate.system.processes import GONE_OR_NOT_OURS, ancestors

_PATIENCE = 3  # seconds
_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")


def calling(event: HookEvent) -> Client | None:
    """Return the client that runs this hook. None if some other program is between us."""
    adapter = adapter_for(event.agent)
    if os.environ.get(adapter.SESSION_VARIABLE, event.session) != event.session:
        return None
    with contextlib.suppress(*GONE_OR_NOT_OURS):
        for process in ancestors():
            if process.name() not in _SHELLS:
                if _program(process.cmdline()) != adapter.PROGRAM:
                    return None
                words = {word.partition("=")[0] for word in process.cmdline()}
                is_headless = not words.isdisjoint(adapter.HEADLESS_WORDS)
                return Client(process.pid, process.create_time(), is_headless)
    return None


def _program(command_line: list[str]) -> str:
    for word in command_line:
        name = PurePath(word).stem.lstrip(".")
        if name != "node" and not word.startswith("-"):
            return name
    return ""


def _process(client: Client) -> psutil.Process | None:
    with contextlib.suppress(*GONE_OR_NOT_OURS):
        process = psutil.Process(client.pid)
        is_the_same = abs(process.create_time() - client.started) < 2  # it shifts with the clock
        if is_the_same and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def is_alive(client: Client) -> bool:
    return _process(client) is not None


def is_our_ancestor(client: Client) -> bool:
    return _process(client) in ancestors()


def stop(client: Client) -> None:
    """End the client, and wait. One that had its hook's answer would make another request."""
    process = _process(client)
    with contextlib.suppress(*GONE_OR_NOT_OURS):
        if process:
            process.terminate()
    for _ in tries(_PATIENCE, pause=0.05):
        if not is_alive(client):
            return
