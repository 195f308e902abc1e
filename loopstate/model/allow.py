"""The starts of commands that an agent may run unasked."""

from __future__ import annotations

import re

# No client's rules give any of these signs a meaning, and nor does a shell.
_PLAIN_WORD = r"[\w@%+=:./-]+"


def is_plain(start: str) -> bool:
    """Say whether a command's start is only words, so that it stays text in any client's rule."""
    words = start.split()
    return bool(words) and all(re.fullmatch(_PLAIN_WORD, word) for word in words)
