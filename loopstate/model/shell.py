"""A shell line as its commands, each a list of words."""

from __future__ import annotations

import shlex

OPERATORS = ";&|()\n"


def split(line: str, operators: str = OPERATORS) -> tuple[list[list[str]], bool]:
    """List the words of each command between the operators, and say whether all quotes close."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=operators)
    lexer.whitespace = " \t"
    lexer.whitespace_split = True
    lexer.commenters = ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word and not word.strip(operators):
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:
        return commands, False
    return commands, True


def only_command(line: str, operators: str = OPERATORS) -> list[str]:
    """List the words of a line that is one whole command. Any other line gives none."""
    commands, is_whole = split(line.strip(), operators)
    return commands[0] if is_whole and len(commands) == 1 else []
