"""Install the gate and the guard as an agent's hooks, and as git's."""

from __future__ import annotations

import os
import shlex
import shutil
import sys

import yaml

from loopstate.agents.adapter import adapter_for, hook_path
from loopstate.guard import hook_files, hook_scripts, hook_state
from loopstate.model.errors import LoopstateError
from loopstate.model.site import Site
from loopstate.model.terms import AgentName
from loopstate.setup.scaffold import Fate, Scaffold
from loopstate.system import files

LEFTHOOK_RC = f"""
# Starts loopstate's guard, in a clone where `loopstate init` has installed it.
rc: '{hook_scripts.GUARD_PATH}'
"""


def add_agent_hooks(scaffold: Scaffold, agent: AgentName) -> None:
    site = scaffold.repo.site
    name = os.path.relpath(hook_path(agent, site.top, site.root), site.root)
    before = files.read_bytes(site.path(name))
    try:
        scaffold.change(name, adapter_for(agent).with_hooks)
    except (ValueError, RecursionError) as error:
        place = f"{name}:{getattr(error, 'lineno', 1)}"
        raise LoopstateError(
            f"{place}: cannot add to these settings ({error}). Repair them first."
        ) from None
    if before is not None and before != files.read_bytes(site.path(name)):
        files.make_private_folder(site.state_dir)
        copy = settings_before(site, agent)
        files.replace(copy, b"")
        shutil.copymode(site.path(name), copy)  # settings may hold a key
        files.overwrite(copy, before)
    _leave_program(site)


def settings_before(site: Site, agent: AgentName) -> str:
    """Name the copy of an agent's settings as they were, which `uninstall` gives back."""
    return f"{site.state_dir}/{agent}-settings-before"


def _leave_program(site: Site) -> None:
    """Leave a script that starts this installation.

    A hook's PATH often lacks the virtual environment that we are in.
    """
    if not site.git_dir:
        return
    path = f"{site.program_folder}/loopstate"
    script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m loopstate "$@"\n'
    files.make_private_folder(os.path.dirname(site.program_folder))
    files.make_folder(site.program_folder, inside=site.git_dir)
    files.splice(path, lambda _: os.fsencode(script))
    os.chmod(path, 0o755)


def add_git_hooks(scaffold: Scaffold) -> None:
    site = scaffold.repo.site
    if not site.top:
        raise LoopstateError(
            f"{site.root} is not in a git repository, so it has no hooks. Run `git init` first."
        )
    _leave_program(site)
    for hook in hook_files.install(site):
        fate = Fate.KEPT
        if hook.is_new:
            fate = Fate.CREATED
        elif hook.has_changed:
            fate = Fate.EXTENDED
        scaffold.fates[os.path.relpath(hook.path, site.root)] = fate
    _tell_lefthook(scaffold, site.top)
    state = hook_state.guard_state(site)
    if state and not state.installed:
        scaffold.repo.warn(
            f"{state.message}, since a setting outside this clone's config overrules ours. "
            "`git config --show-origin core.hooksPath` names it."
        )


def _tell_lefthook(scaffold: Scaffold, top: str) -> None:
    """Name the guard in lefthook's config.

    lefthook writes its hooks anew when its config changes, and has each read the `rc` file.
    """
    path = hook_state.lefthook_config(top)
    if not path:
        return
    name = os.path.relpath(path, scaffold.repo.site.root)
    content = files.read_bytes(path) or b""
    if hook_scripts.GUARD_FILE.encode() in content:
        scaffold.fates[name] = Fate.KEPT
    elif path.endswith((".yml", ".yaml")) and _can_take_rc(content):
        scaffold.write(name, "", addition=LEFTHOOK_RC)
    else:
        scaffold.repo.warn(
            "`lefthook install` takes the guard out of git's hooks until the next run starts. To "
            f"keep it in, have the `rc` of {name} be or read {hook_scripts.GUARD_PATH}."
        )


def _can_take_rc(content: bytes) -> bool:
    """Say whether our lines would add that setting, and change no other."""
    try:
        before = yaml.safe_load(content) or {}
        after = yaml.safe_load(content + b"\n" + LEFTHOOK_RC.encode())
    except yaml.YAMLError:
        return False
    return isinstance(before, dict) and isinstance(after, dict) and len(after) == len(before) + 1
