"""Tell a command that is only a call of an agent's client from a script that does more."""

from __future__ import annotations

import shlex

from loopstate.model.failures import agent_in

_OPERATORS = ";&|()`\n"
_TAKES_MORE_TURNS = "--input-format"  # Claude Code then reads its prompts from standard input


def is_one_turn(command: str | list[str]) -> bool:
    """Say whether the command is a client that answers one prompt, with nothing after it."""
    words = _simple_command(command) if isinstance(command, str) else command
    if any(word.startswith(_TAKES_MORE_TURNS) for word in words):
        return False
    return bool(agent_in(words[:1]))


def _simple_command(line: str) -> list[str]:
    """Split a shell line into words. One that has several commands gives none."""
    lexer = shlex.shlex(line.strip(), posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace = " \t"
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        words = list(lexer)
    except ValueError:  # an open quotation, which the shell will report
        return []
    if any(word and not word.strip(_OPERATORS) for word in words):
        return []
    return words
