"""The starts of commands that an agent may run unasked."""

from __future__ import annotations

import re
from itertools import dropwhile, takewhile

from loopstate.model import shell
from loopstate.model.policy import Loop, Policy

_TO_LOOK = (
    *("git status", "git diff", "git log", "git show", "git grep", "git blame", "git describe"),
    *("git ls-files", "git rev-parse", "git merge-base"),
    *("gh pr list", "gh pr view", "gh pr diff", "gh pr checks"),
    *("gh issue list", "gh issue view", "gh run list", "gh run view"),
    *("loopstate status", "loopstate finish", "loopstate inbox add", "loopstate artifact"),
)
_TO_ACT = (
    *("git add", "git rm", "git mv", "git restore", "git commit", "git fetch", "git merge"),
    *("loopstate lock", "loopstate guard"),
)
# No client's rules give any of these signs a meaning, and nor does a shell.
_PLAIN_WORD = r"[\w@%+=:./-]+"
_AWAITS_CODE = r"(\S*/)?((ba|da|z)?sh|env|eval|node)( -\S+)*|.* -c"
_SUGGESTED_WORDS = 3


def is_plain(start: str) -> bool:
    """Say whether a command's start is only words, so that it stays text in any client's rule."""
    words = start.split()
    return bool(words) and all(map(_is_plain_word, words))


def starts_for(policy: Policy, loop: Loop, acts: bool) -> list[str]:
    """List the starts of all that a run's agent may run."""
    starts = [*_TO_LOOK, *(_TO_ACT if acts else ()), *policy.allow, *loop.allow]
    for command in (policy.verify, loop.setup or policy.setup):
        for words in [command] if isinstance(command, list) else _commands_in(command or ""):
            starts += [_plain_start(words), _plain_start(_without_variables(words))]
    return [start for start in dict.fromkeys(starts) if start]


def covers(starts: list[str], command: str) -> bool:
    return any(f"{command} ".startswith(f"{start} ") for start in starts)


def starts_in(line: str, allowed: list[str]) -> list[str]:
    """Give an entry of `allow` for each command of a shell line that has none yet."""
    found = []
    for words in map(_without_variables, _commands_in(line)):
        start = _plain_start(words).split()[:_SUGGESTED_WORDS]
        if len(start) == _SUGGESTED_WORDS and start[-1].startswith("-"):
            start.pop()
        if start and not covers(allowed, " ".join(words)):
            found.append(" ".join(start))
    return found


def _is_plain_word(word: str) -> bool:
    return bool(re.fullmatch(_PLAIN_WORD, word))


def _without_variables(words: list[str]) -> list[str]:
    return list(dropwhile(lambda word: re.match(r"\w+=", word), words))


def _plain_start(words: list[str]) -> str:
    """Give a command up to its first word that is not plain, unless any code could follow."""
    start = " ".join(takewhile(_is_plain_word, words))
    return "" if re.fullmatch(_AWAITS_CODE, start) else start


def _commands_in(line: str) -> list[list[str]]:
    """Split a shell line into the words of its commands, as far as a here-document."""
    line = re.sub(r"\r|\\\n|(?<!\S)\d?>&\d", " ", line.partition("<<")[0])
    commands, _ = shell.split(line)  # the words before an open quote are enough
    return [words for words in commands if words]
