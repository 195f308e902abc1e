"""Which loop's tick a prompt starts, if it starts any."""

from __future__ import annotations

import re

from loopstate.model.names import loop_id
from loopstate.model.policy import Policy

LOOP_COMMAND = "/loop"  # Claude Code's own, which repeats a prompt at an interval
_INTERVAL = r"(?i)\s*(?:(?:every )?(?:[\d.]+ ?)?(?:[smhd]|sec|min|hour|day)\w*)?\s*"
_TAG = r"(?:/loop\s+\S*\s*)?\[loop:(?P<name>[^\]]+)\]"


def repeated_loop(prompt: str, loops_by_command: dict[str, str]) -> str | None:
    """What `/loop` repeats is its text without the interval, however that was worded."""
    if not prompt:
        return None
    for command, loop in loops_by_command.items():
        if prompt in command and re.fullmatch(_INTERVAL, command.replace(prompt, "", 1)):
            return loop
    return None


def may_name_a_loop(prompt: str) -> bool:
    """This needs no loop file, so a person's prompt passes without any being read."""
    return prompt.startswith(("/", "[loop"))


def named_loop(prompt: str, policy: Policy) -> str | None:
    """The loop in `[loop: NAME] …`, in `/NAME`, or the first that a `/loop …` prompt names."""
    tag = re.match(_TAG, prompt)
    if tag:
        return tag["name"].strip()
    command, *words = prompt.split()
    if command == LOOP_COMMAND:
        return _first_mentioned(" ".join(words), policy)
    loop = policy.resolve(command)
    if command.startswith("/") and loop in policy.loops:
        return loop
    return None


def _first_mentioned(text: str, policy: Policy) -> str | None:
    # Spelled as an id, the text has a hyphen on each side of every word.
    hyphenated = f"-{loop_id(text)}-"
    loops_by_name = {loop: loop for loop in policy.loops} | policy.aliases
    mentions = []
    for name, loop in loops_by_name.items():
        position = hyphenated.find(f"-{name}-")
        if position >= 0:
            mentions.append((position, loop))
    if not mentions:
        return None
    _, first = min(mentions)
    return first
