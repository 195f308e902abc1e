"""Set a repository up: its loop files and, if they are asked for, the hooks."""

from __future__ import annotations

import shlex

from tzlocal import get_localzone_name

from loopstate.agents import launch
from loopstate.agents.adapter import adapter_for
from loopstate.globs import split_commas
from loopstate.inbox import notifier
from loopstate.model.errors import LoopstateError
from loopstate.model.names import PATTERNS, loop_id
from loopstate.model.record import Record
from loopstate.model.terms import AgentName
from loopstate.read.values.zones import zone_named
from loopstate.repository.files import Repository
from loopstate.setup import hooks, loop_files
from loopstate.setup.scaffold import Fate, Scaffold


class Wishes(Record):
    patterns: list[str]
    timezone: str
    agent: AgentName | None
    claude_hook: bool
    git_hooks: bool
    agents_md: bool
    root: str | None  # as the caller spelled it, if they gave one


class Initialised(Record):
    root: str
    files: dict[str, Fate]
    to_do: list[str]  # what a person must see to first
    notes: list[str]  # what a person may want to know
    next: str  # the command to try now


def init(repo: Repository, wishes: Wishes) -> Initialised:
    repo.project.require_sound()
    scaffold = Scaffold(repo)
    # The hooks can be refused, so they come before any loop file is written.
    if wishes.git_hooks or wishes.agent:
        hooks.add_git_hooks(scaffold)
    if wishes.claude_hook:
        hooks.add_agent_hooks(scaffold, AgentName.CLAUDE_CODE)
    if wishes.agent:
        hooks.add_agent_hooks(scaffold, wishes.agent)
    loop_files.write(scaffold, wishes.patterns, wishes.timezone, wishes.agent)
    if wishes.agents_md:
        loop_files.add_agents_section(scaffold)
    to_do = []
    notes = []
    next_command = "loopstate check"
    if wishes.agent:
        repo = repo.fresh()
        to_do = _still_to_do(repo, wishes.agent)
        notes = _notes(repo, wishes.agent)
        if any(loop.can_be_started for loop in repo.policy.loops.values()):
            next_command = "loopstate daemon"
    if wishes.root:
        next_command += f" --root {shlex.quote(wishes.root)}"
    return Initialised(repo.site.root, scaffold.fates, to_do, notes, next_command)


def _still_to_do(repo: Repository, agent: AgentName) -> list[str]:
    steps = []
    for loop in repo.policy.by_priority():
        if loop.agent and not loop.command:
            steps += launch.obstacles(repo, loop)
    if adapter_for(agent).TRUST_STEP:
        steps.append(adapter_for(agent).TRUST_STEP)
    return list(dict.fromkeys(steps))


def _notes(repo: Repository, agent: AgentName) -> list[str]:
    notes = []
    others = [loop.id for loop in repo.policy.by_priority() if not loop.can_be_started]
    if others:
        notes.append(
            f"the hooks gate {', '.join(others)} when you give {agent} the prompt that `loopstate "
            "check` names. `loopstate daemon` starts only loops that have an `agent` and a "
            "`prompt` in LOOP.md's front matter."
        )
    if not notifier.is_set_up(repo):
        notes.append("to be notified, set `notify` in LOOP.md, or LOOPSTATE_NOTIFY.")
    return notes


def patterns_named(texts: list[str]) -> list[str]:
    """List the patterns that are named. Each text has one name, or several with commas between."""
    patterns = []
    for text in texts:
        patterns += [loop_id(name) for name in split_commas(text)]
    for pattern in patterns:
        if pattern not in PATTERNS:
            raise LoopstateError(
                f"unknown pattern {pattern!r}. The patterns are {', '.join(PATTERNS)}."
            )
    return patterns


def zone_for(name: str | None) -> str:
    """Find the named time zone or, with no name, this machine's."""
    if not name:
        return _local_zone()
    zone = zone_named(name)
    if not zone:
        raise LoopstateError(f"unknown time zone {name!r}. Give one such as Europe/Berlin.")
    return zone


def _local_zone() -> str:
    try:
        name = get_localzone_name() or ""
    except (LookupError, ValueError, OSError):
        return "UTC"
    return zone_named(name.removeprefix("Etc/")) or zone_named(name) or "UTC"
