"""Readings of the agents' quota. They come from what the clients print or store, never a provider.

What a run printed is kept beside its repository's ledger, and not in it: another machine that
shares that ledger may have another subscription.
"""

from __future__ import annotations

from loopstate.model.machine import Quota, newest
from loopstate.model.record import decode, encode
from loopstate.model.terms import AgentName
from loopstate.system import files


def path(state_dir: str) -> str:
    return f"{state_dir}/quota.json"


def kept(state_dir: str) -> list[Quota]:
    try:
        readings = decode(files.read_bytes(path(state_dir)) or b"[]")
        return [each for each in readings if isinstance(each, Quota)]
    except (OSError, KeyError, TypeError, ValueError):
        return []


def keep(state_dir: str, readings: list[Quota]) -> None:
    """Add readings. Call this under the repository's write lock."""
    files.replace(path(state_dir), encode(newest(kept(state_dir) + readings)).encode())


def of_agent(state_dir: str, now: float, agent: str) -> list[Quota]:
    if agent != AgentName.CODEX:
        return kept(state_dir)
    from loopstate.machine import codex_quota  # it prints none, and stores them

    return codex_quota.stored(now)
