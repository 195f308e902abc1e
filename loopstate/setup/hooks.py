"""Install the gate and the guard as an agent's hooks, and as git's."""

from __future__ import annotations

import os
import shlex
import sys
from functools import partial
from pathlib import Path

from loopstate.agents.adapter import adapter_for
from loopstate.model.errors import LoopstateError
from loopstate.model.names import TICK_FILE_PREFIX
from loopstate.model.site import PROGRAM_FOLDER, Site
from loopstate.model.terms import AgentName
from loopstate.setup.scaffold import Fate, Scaffold
from loopstate.setup.templates import render
from loopstate.system import files
from loopstate.system.git import git_text

GIT_HOOKS = {
    "pre-commit": "guard --staged",
    "pre-merge-commit": "guard --staged",
    "pre-push": "hook pre-push",
}
_GIT_HOOK_OF_0_1 = """#!/bin/sh
# Judges a loop's change. With no loop named, a person is at work, and nothing is checked.
[ -n "$LOOPSTATE_LOOP" ] || exit 0
exec loopstate {command}
"""


def add_agent_hooks(scaffold: Scaffold, agent: AgentName) -> None:
    site = scaffold.repo.site
    adapter = adapter_for(agent)
    try:
        scaffold.change(adapter.HOOK_FILE, adapter.with_hooks)
    except (ValueError, RecursionError) as error:
        place = f"{adapter.HOOK_FILE}:{getattr(error, 'lineno', 1)}"
        raise LoopstateError(
            f"{place}: cannot add to these settings ({error}). Repair them first."
        ) from None
    _leave_program(site)


def _leave_program(site: Site) -> None:
    """A hook's PATH often lacks the virtual environment that we are in."""
    if not site.git_dir:
        return
    path = f"{site.program_folder}/loopstate"
    script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m loopstate "$@"\n'
    files.make_private_folder(os.path.dirname(site.program_folder))
    files.splice(path, lambda _: os.fsencode(script))
    os.chmod(path, 0o755)


def git_hooks_folder(top: str) -> str:
    return os.path.join(top, git_text(top, "rev-parse", "--git-path", "hooks"))


def add_git_hooks(scaffold: Scaffold) -> None:
    site = scaffold.repo.site
    if not site.top:
        raise LoopstateError(
            f"{site.root} is not in a git repository, so it has no hooks. Run `git init` first."
        )
    folder = git_hooks_folder(site.top)
    for hook, command in GIT_HOOKS.items():
        name = os.path.relpath(f"{folder}/{hook}", site.root)
        if scaffold.change(name, partial(_git_hook, command)) == Fate.CREATED:
            os.chmod(site.path(name), 0o755)
        elif b"loopstate" not in Path(site.path(name)).read_bytes():
            scaffold.repo.warnings.append(
                f"{name} is someone else's hook. Add `loopstate {command}` to it."
            )
    _leave_program(site)


def _git_hook(command: str, before: bytes | None) -> bytes:
    if before is not None and before != _GIT_HOOK_OF_0_1.format(command=command).encode():
        return before
    values = {"command": command, "tick": TICK_FILE_PREFIX, "programs": PROGRAM_FOLDER}
    return render("git-hook.sh", **values).encode()
