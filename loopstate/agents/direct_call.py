"""Tell a command that is only a call of an agent's client from a script that does more."""

from __future__ import annotations

from loopstate.model import shell
from loopstate.model.failures import agent_in

_OPERATORS = shell.OPERATORS + "`"
_TAKES_MORE_TURNS = "--input-format"  # Claude Code then reads its prompts from standard input


def is_one_turn(command: str | list[str]) -> bool:
    """Say whether the command is a client that answers one prompt, with nothing after it."""
    words = shell.only_command(command, _OPERATORS) if isinstance(command, str) else command
    if any(word.startswith(_TAKES_MORE_TURNS) for word in words):
        return False
    return bool(agent_in(words[:1]))
