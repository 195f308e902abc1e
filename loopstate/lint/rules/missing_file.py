"""A loop names a state file, a prompt, a script or a skill that is not there.

The run then fails, or the agent goes on without its instructions or its memory. A state file is
not missed before the first run of a loop that loopstate starts.
"""

import posixpath
import re

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.lint.workflows import up_to_top
from loopstate.model.policy import Loop
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 15m\n  - Prompt: prompts/sweep.md\n"}
AFTER = BEFORE | {"prompts/sweep.md": "Repair main.\n"}
_SKILL_FOLDERS = ("skills", "commands", "agents", "workflows", "prompts")
_AGENT_FOLDERS = (".claude", ".codex", ".agents", ".cursor", ".grok")  # git may ignore them


def check(context: Context) -> Findings:
    for loop in context.loops:
        is_run_by_others = not (loop.command or loop.agent)
        has_run = loop.id in context.newest_runs
        if loop.state_file and "state_file" in loop.places and (has_run or is_run_by_others):
            yield from _unless_there(context, loop, "state_file", "state file", loop.state_file)
        for path in _files_in(loop.command_text or ""):
            yield from _unless_there(context, loop, "command_text", "prompt or script", path)
        if loop.prompt_file:
            yield from _unless_there(context, loop, "prompt", "prompt", loop.prompt_file)
        if loop.skill and not _has_skill(context, loop.skill):
            message = f"{loop.id}'s skill {loop.skill} is not in this repository"
            yield Finding(loop.place("skill"), message)


def _files_in(command: str) -> list[str]:
    """List the files that a command starts or reads.

    A file that it only names may be one that it writes.
    """
    if "/" not in command:
        return []
    found = []
    for path in re.findall(r"(?<![^\s`(<@\"'])[\w.][\w.-]*(?:/[\w.-]+)+\.\w+", command[:2000]):
        is_script = path.endswith((".sh", ".py", ".js", ".mjs", ".ts"))
        is_prompt = any(word in path.lower() for word in ("prompt", "skill", "command", "workflow"))
        if is_script or is_prompt:
            found.append(path)
    return found


def _unless_there(context: Context, loop: Loop, key: str, what: str, path: str) -> Findings:
    place = loop.place(key)
    folders = ("", posixpath.dirname(place.path), up_to_top(context.repo))
    if not any(context.exists(posixpath.join(folder, path)) for folder in folders):
        yield Finding(place, f"{loop.id}'s {what} {path} does not exist")


def _has_skill(context: Context, name: str) -> bool:
    for folder in context.folders:
        last = folder.rstrip("/").rpartition("/")[2]
        if last == name:
            return True
        if last in _SKILL_FOLDERS and any(
            context.exists(folder + name + end) for end in ("", ".md")
        ):
            return True
    top = up_to_top(context.repo)
    return any(context.exists(f"{top}{agent}/skills/{name}") for agent in _AGENT_FOLDERS)
