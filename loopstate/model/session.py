"""What an agent's hook remembers between the events of one session."""

from __future__ import annotations

from loopstate.model.record import Record


class Session(Record):
    loop: str | None = None  # whose prompt came last, unless a person's did
    only_schedules: bool = False  # that prompt may arrange later runs, and do nothing else
    turn: str = ""  # the id of that loop's last turn, if the agent gives one
    transcript: str = ""
    counted_until: float = 0  # by the real clock: what it spent before then is logged
    persons_tasks: list[str] = []  # in the background
    prompts: dict[str, str] = {}  # each `/loop` that was typed under 0.2.0, and its loop
