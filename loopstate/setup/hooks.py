"""Install the gate and the guard as Claude Code's hooks, and as git's."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from loopstate.agents.claude_code import EDITORS, HookEvent
from loopstate.model.errors import LoopstateError
from loopstate.setup.scaffold import Fate, Scaffold
from loopstate.setup.templates import render
from loopstate.system.git import git_text

_CLAUDE_SETTINGS = ".claude/settings.json"
_CLAUDE_HOOK = "loopstate hook claude-code"
_GIT_HOOKS = {
    "pre-commit": "guard --staged",
    "pre-merge-commit": "guard --staged",
    "pre-push": "hook pre-push",
}


def add_claude_hook(scaffold: Scaffold) -> None:
    scaffold.change(_CLAUDE_SETTINGS, _with_claude_hook)


def _with_claude_hook(data: bytes | None) -> bytes | None:
    settings = {}
    try:
        if data and data.strip():
            settings = json.loads(data.decode("utf-8-sig"))
        hooks = settings.setdefault("hooks", {})
        missing = [event for event in HookEvent if _CLAUDE_HOOK not in json.dumps(hooks.get(event))]
        for event in missing:
            hooks.setdefault(event, []).append(_claude_entry(event))
    except (ValueError, AttributeError) as error:
        line = getattr(error, "lineno", 1)
        raise LoopstateError(
            f"{_CLAUDE_SETTINGS}:{line}: cannot add to these settings ({error}). Repair them first."
        ) from None
    if not missing:
        return data
    return json.dumps(settings, indent=2, ensure_ascii=False).encode() + b"\n"


def _claude_entry(event: HookEvent) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    if event == HookEvent.BEFORE_TOOL:
        entry["matcher"] = "|".join(EDITORS)
    entry["hooks"] = [{"type": "command", "command": _CLAUDE_HOOK}]
    return entry


def add_git_hooks(scaffold: Scaffold) -> None:
    site = scaffold.repo.site
    if not site.top:
        raise LoopstateError(f"{site.root} is not in a git repository, so it has no hooks.")
    folder = os.path.join(site.top, git_text(site.top, "rev-parse", "--git-path", "hooks"))
    for hook, command in _GIT_HOOKS.items():
        name = os.path.relpath(f"{folder}/{hook}", site.root)
        fate = scaffold.write(name, render("git-hook.sh", command=command))
        if fate == Fate.CREATED:
            os.chmod(site.path(name), 0o755)
        elif b"loopstate" not in Path(site.path(name)).read_bytes():
            scaffold.repo.warnings.append(
                f"{name} is someone else's hook. Add `loopstate {command}` to it."
            )
