"""What the listed repositories share, in words."""

from __future__ import annotations

from loopstate.decide import pauses
from loopstate.decide.situation import Situation
from loopstate.status.summary import Status


def pause(situation: Situation) -> str:
    text = pauses.of_the_machine(situation)
    return f"{text[0].upper()}{text[1:]}. `loopstate resume --all` ends that."


def caps(status: Status) -> list[str]:
    if not status.machine_caps:
        return []
    return [f"all repositories: {', '.join(map(str, status.machine_caps))}"]
