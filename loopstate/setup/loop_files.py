"""Write the loop files from the templates."""

from __future__ import annotations

import re
from functools import partial

from loopstate.model import names
from loopstate.model.errors import LoopstateError
from loopstate.model.names import PATTERNS, POLICY_FILE, PRIORITY_STACK
from loopstate.model.policy import Loop, Policy
from loopstate.model.terms import AgentName, Level
from loopstate.model.text_lines import split_lines
from loopstate.setup.scaffold import Fate, Scaffold, render
from loopstate.store.log_lines import HEADER

PROMPT_FOLDER = "loop-prompts"


def write(scaffold: Scaffold, asked: list[str], timezone: str, agent: AgentName | None) -> None:
    """Write the missing loop files. `asked` has the ids of the patterns that the caller named."""
    repo = scaffold.repo
    loops = _loops_to_set_up(repo.policy, asked)
    new = [loop for loop in loops if loop.id in asked and not loop.declared]
    uncapped = [loop for loop in loops if loop.daily_tokens is None]
    has_budget_file = any(path.lower() == names.BUDGET_FILE for path in repo.reader.paths)

    def tables(template: str, shown: list[Loop]) -> str:
        # A budget file that exists is never changed, so a missing cap then goes beside its loop.
        caps_beside = [loop for loop in shown if has_budget_file and loop.daily_tokens is None]
        return render(
            template,
            timezone=timezone,
            patterns=[PATTERNS[loop.id] for loop in shown],
            uncapped=[PATTERNS[loop.id] for loop in caps_beside],
        )

    addition = ""
    if new:
        addition = tables("more-loops.md", new)
    fate = scaffold.write(names.POLICY_FILE, tables(names.POLICY_FILE, loops), addition)
    if agent:
        add(scaffold, agent, loops if fate == Fate.CREATED else new)
    if uncapped or has_budget_file:
        scaffold.write(names.BUDGET_FILE, tables(names.BUDGET_FILE, uncapped))
    scaffold.write(names.STATE_FILE, render(names.STATE_FILE))
    for loop in loops:
        if loop.notes_file != names.STATE_FILE:
            notes = render("loop-state.md", id=loop.id, name=PATTERNS[loop.id].name)
            scaffold.write(loop.notes_file, notes)
    scaffold.write(names.LOG_FILE, HEADER.decode())
    keep_both_sides = f"{repo.log.name} merge=union\n"  # so that appends never conflict
    scaffold.write(".gitattributes", keep_both_sides, addition=keep_both_sides)


def _loops_to_set_up(policy: Policy, asked: list[str]) -> list[Loop]:
    """List the standard patterns that are asked for or in use.

    A first `init` gets the usual five.
    """
    wanted = {*asked, *policy.loops} or set(PRIORITY_STACK)
    known = policy.loops | policy.undeclared
    return [known[pattern] for pattern in PATTERNS if pattern in wanted]


def add_agents_section(scaffold: Scaffold) -> None:
    section = render("AGENTS.md")
    heading = section.splitlines()[0]
    scaffold.write("AGENTS.md", section, addition="\n" + section, unless=heading)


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
    """Add loops' settings to the front matter.

    The user's lines stay as they are, comments and all.
    """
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
