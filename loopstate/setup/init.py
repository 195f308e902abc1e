"""Set a repository up: its loop files and, if they are asked for, the hooks."""

from __future__ import annotations

import shlex

from tzlocal import get_localzone_name

from loopstate.model.errors import LoopstateError
from loopstate.model.globs import split_commas
from loopstate.model.names import PATTERNS, loop_id
from loopstate.model.record import Record
from loopstate.read.values.zones import zone_named
from loopstate.repository.files import Repository
from loopstate.setup import hooks, loop_files
from loopstate.setup.scaffold import Fate, Scaffold


class Wishes(Record):
    patterns: list[str]
    timezone: str
    claude_hook: bool
    git_hooks: bool
    agents_md: bool
    root: str | None  # as the caller spelled it, if they gave one


class Initialised(Record):
    root: str
    files: dict[str, Fate]
    next: str  # the command to try now


def init(repo: Repository, wishes: Wishes) -> Initialised:
    scaffold = Scaffold(repo)
    # The hooks can be refused, so they come before any loop file is written.
    if wishes.claude_hook:
        hooks.add_claude_hook(scaffold)
    if wishes.git_hooks:
        hooks.add_git_hooks(scaffold)
    loop_files.write(scaffold, wishes.patterns, wishes.timezone)
    if wishes.agents_md:
        loop_files.add_agents_section(scaffold)
    next_command = "loopstate check"
    if wishes.root:
        next_command += f" --root {shlex.quote(wishes.root)}"
    return Initialised(repo.site.root, scaffold.fates, next_command)


def patterns_named(texts: list[str]) -> list[str]:
    """Each text has one name, or several with commas between."""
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
    """With no name, this machine's."""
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
