"""What an agent's hook remembers between the events of one session."""

from __future__ import annotations

from loopstate.model.record import Record


class Session(Record):
    loop: str | None = None  # whose tick is under way
    lease: int | None = None
    prompts: dict[str, str] = {}  # the text of each `/loop` command, and its loop
