"""Give new loops an agent, a prompt file and a `when`, in LOOP.md's front matter."""

from __future__ import annotations

import re
from functools import partial

from loopstate.model.errors import LoopstateError
from loopstate.model.names import PATTERNS, POLICY_FILE
from loopstate.model.policy import Loop
from loopstate.model.terms import AgentName, Level
from loopstate.model.text_lines import split_lines
from loopstate.setup.scaffold import Scaffold
from loopstate.setup.templates import render

PROMPT_FOLDER = "loop-prompts"


def add(scaffold: Scaffold, agent: AgentName, loops: list[Loop]) -> None:
    if not loops:
        return
    settings = ""
    for loop in loops:
        acts = PATTERNS[loop.id].level > Level.L1
        path = f"{PROMPT_FOLDER}/{loop.id}.md"
        scaffold.write(path, render(f"prompts/{loop.id}.md", acts=acts, notes=loop.notes_file))
        settings += render("agent-loop.yml", id=loop.id, agent=agent, prompt=path, acts=acts)
    name = scaffold.repo.reader.spelled(POLICY_FILE)
    scaffold.change(name, partial(_with_settings, settings))


def _with_settings(settings: str, data: bytes | None) -> bytes:
    """The user's lines stay as they are, comments and all."""
    bom, lines, ending = split_lines(data or b"")
    fences = [number for number, line in enumerate(lines) if line.rstrip() == b"---"]
    has_settings = len(lines) > 1 and re.match(rb"#.*|[\w-]+:|---", lines[1])
    if len(fences) < 2 or fences[0] != 0 or not has_settings:
        lines[:0] = [b"---" + ending] * 2
        fences = [0, 1]
    keys = [number for number in range(fences[1]) if lines[number].lower().startswith(b"loops:")]
    if not keys:
        lines.insert(fences[1], b"loops:" + ending)
        keys = [fences[1]]
    if lines[keys[0]].partition(b":")[2].partition(b"#")[0].strip():
        raise LoopstateError(
            f"{POLICY_FILE}:{keys[0] + 1}: cannot add to a `loops` that is on one line. "
            f"Put this under it:\n{settings}"
        )
    indent = _indent_under(lines[keys[0] + 1 :])
    added = [indent + line.encode() + ending for line in settings.splitlines()]
    lines[keys[0] + 1 : keys[0] + 1] = added
    return bom + b"".join(lines)


def _indent_under(lines: list[bytes]) -> bytes:
    for line in lines:
        if line.strip() and not line.lstrip().startswith(b"#"):
            return line[: len(line) - len(line.lstrip(b" "))] or b"  "
    return b"  "
