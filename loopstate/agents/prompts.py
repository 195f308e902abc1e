"""Which loop's hooked run a prompt starts, if any."""

from __future__ import annotations

import os
import re

from loopstate.agents.memory import REPEATED_TEXT, Memory
from loopstate.agents.wrappers import wrapped_text
from loopstate.model.names import loop_id
from loopstate.model.policy import Loop, Policy
from loopstate.repository.files import Repository
from loopstate.system.files import read_bytes

LOOP_COMMAND = "/loop"  # Claude Code's own, which repeats a prompt at an interval
DEFAULT_PROMPT_FILE = ".claude/loop.md"  # what a /loop with no text repeats
_INTERVAL = r"(?:every )?(?:[\d.]{1,9} ?)?(?:[smhd]|(?:sec|second|min|minute|hr|hour|day)s?)\b"
_TAG = r"\[loop:(?P<name>[^\]\n]{1,200})\]"
_DEFAULT_PROMPT_STARTS = ("<<loop.md", "# /loop tick")
_READ_AT_MOST = 20_000  # characters
_WRAPPERS_LINES = 20  # at most, before the prompt


def is_loop_command(prompt: str) -> bool:
    return prompt.split(maxsplit=1)[:1] == [LOOP_COMMAND]


def remember_command(command: str, loop: str, memory: Memory) -> None:
    """Note whose text a `/loop` will repeat.

    What it repeats is its text without the interval, however that was worded.
    """
    text = _repeated_text(command)
    if text:
        memory.note_owner(REPEATED_TEXT, text, loop)


def repeated_loop(prompt: str, memory: Memory) -> str | None:
    """Find the loop whose `/loop` repeats this prompt."""
    text = _plain(prompt)
    for command, loop in memory.session().prompts.items():
        if text and _repeated_text(command) == text:
            return loop
    return memory.owner(REPEATED_TEXT, text)


def named_loop(prompt: str, repo: Repository) -> str | None:
    """Find the loop that a prompt names.

    A `/loop` need only mention a loop. Any other prompt must be that loop's own.
    """
    policy = repo.policy
    if prompt.startswith(_DEFAULT_PROMPT_STARTS):
        return _of_default_prompt(repo)
    if is_loop_command(prompt):
        text = _repeated_text(prompt)
        if not text:
            return _of_default_prompt(repo)
        return _of_repeated_text(text, policy)
    own = _of_own_text(_plain(prompt), policy)
    return own or _of_wrapped_text(wrapped_text(prompt) or "", policy)


def _of_own_text(text: str, policy: Policy) -> str | None:
    tag = re.match(_TAG, text)
    if tag:
        return tag["name"].strip()
    return _with_own_prompt(text, policy) or _invoked(text, policy)


def _of_wrapped_text(text: str, policy: Policy) -> str | None:
    """Find the loop of a scheduler's prompt. Nothing marks where the scheduler's own words end."""
    tag = re.search(_TAG, text)
    if tag:
        return tag["name"].strip()
    lines = text.splitlines()
    for start in range(min(len(lines), _WRAPPERS_LINES)):
        loop = _of_own_text(_plain("\n".join(lines[start:])), policy)
        if loop:
            return loop
    return None


def _plain(text: str) -> str:
    return " ".join(text[:_READ_AT_MOST].replace("`", "").split())


def _repeated_text(command: str) -> str:
    text = _plain(command)
    if is_loop_command(text):
        text = text.removeprefix(LOOP_COMMAND).strip()
    text, found = re.subn(rf"(?i)^(?=\d|every ){_INTERVAL} ?", "", text)
    if found:
        return text
    return re.sub(rf"(?i) (?=every ){_INTERVAL}\.?$", "", text)


def _of_default_prompt(repo: Repository) -> str | None:
    in_project = os.path.join(repo.site.top or repo.site.here, DEFAULT_PROMPT_FILE)
    data = read_bytes(in_project) or read_bytes(os.path.expanduser(f"~/{DEFAULT_PROMPT_FILE}"))
    return _of_repeated_text(_plain((data or b"").decode("utf-8-sig", "replace")), repo.policy)


def _of_repeated_text(text: str, policy: Policy) -> str | None:
    tag = re.search(_TAG, text)
    if tag:
        return tag["name"].strip()
    return _with_own_prompt(text, policy) or _first_mentioned(text, policy)


def _with_own_prompt(text: str, policy: Policy) -> str | None:
    """Return the loop whose Command cell or `prompt` this is. A word or two could be anyone's."""
    asked = loop_id(text)
    for loop in policy.by_priority():
        for own in (loop.command_text, loop.prompt):
            repeated = _repeated_text(own or "")
            is_telling = len(repeated.split()) > 2 or re.search(r"(?:^| )[$/]\w", repeated)
            if is_telling and loop_id(repeated) == asked:
                return loop.id
    return None


def _invoked(text: str, policy: Policy) -> str | None:
    """Return the loop whose name or skill starts the prompt, as `/NAME` or `$NAME`."""
    call = re.match(r"(?i)(?:(?:run|use) (?=\$))?[/$](?:[\w-]+:)?([\w-]+)(?![\w/-])", text)
    if not call:
        return None
    loops = _loops_by_name(policy).get(loop_id(call[1]), [])
    if len(loops) > 1:
        return _first_mentioned(text, policy)
    return next(iter(loops), None)


def _loops_by_name(policy: Policy) -> dict[str, list[str]]:
    """List the loops that each name stands for.

    Several loops may share a skill, but a loop's own names outrank another's skill.
    """
    by_name: dict[str, list[str]] = {}
    for loop in policy.by_priority():
        for skill in _skills(loop):
            by_name.setdefault(skill, []).append(loop.id)
    by_name |= {alias: [id] for alias, id in policy.aliases.items() if id in policy.loops}
    return by_name | {id: [id] for id in policy.loops}


def _skills(loop: Loop) -> set[str]:
    names = re.findall(
        r"(?:^| )[$/]([A-Za-z][\w-]*)(?![\w/-])", _repeated_text(loop.command_text or "")
    )
    names += re.split(r"[,+;]| and ", loop.skill or "")
    return {loop_id(name) for name in names} - {"", "loop"}


def _first_mentioned(text: str, policy: Policy) -> str | None:
    """Find the loop that a text mentions first.

    A shared skill counts last, and then for the highest of its loops: a gate beats none.
    """
    # Spelled as an id, the text has a hyphen on each side of every word.
    hyphenated = f"-{loop_id(text)}-"
    mentions = []
    for name, loops in _loops_by_name(policy).items():
        position = hyphenated.find(f"-{name}-")
        if position >= 0:
            mentions.append((len(loops) > 1, position, -len(name), loops[0]))
    if not mentions:
        return None
    *_, first = min(mentions)
    return first
