"""The workflows and the agents' hooks that are set up to ask the gate."""

from __future__ import annotations

import os
import re

from loopstate.agents.adapter import all_adapters
from loopstate.model.names import loop_id
from loopstate.model.terms import AgentName
from loopstate.repository.files import Repository
from loopstate.system.files import read_bytes

_READ_AT_MOST = 1 << 20


def gating_workflows(repo: Repository) -> dict[str, str]:
    """Map each loop that a workflow asks the gate about to that workflow's name."""
    found: dict[str, str] = {}
    for path in _workflow_files(repo):
        text = _content(path).decode(errors="replace")
        text = re.sub(r"(?m)^[ \t]*#.*", "", text)
        names = re.findall(r"loopstate (?:check|run) (?:--?\w+ )?[\"']?([\w-]+)", text)
        if re.search(r"uses:.{0,200}loopstate", text):
            names += re.findall(r"\bloop: *[\"']?([\w -]+)", text)
        for name in names:
            found.setdefault(repo.policy.resolve(loop_id(name)), os.path.basename(path))
    return found


def _workflow_files(repo: Repository) -> list[str]:
    folder = f"{repo.site.top or repo.site.root}/.github/workflows"
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return []
    return sorted(
        each.path for each in entries if each.name.endswith((".yml", ".yaml")) and each.is_file()
    )


def hook_files(repo: Repository) -> dict[AgentName, bytes]:
    """Read the content of each agent's settings that have our hook."""
    found = {}
    for agent, adapter in all_adapters().items():
        content = _content(f"{repo.site.here}/{adapter.HOOK_FILE}")
        content = content or _content(f"{repo.site.root_top}/{adapter.HOOK_FILE}")
        if f"loopstate hook {agent}".encode() in content:
            found[agent] = content
    return found


def _content(path: str) -> bytes:
    """Read a file, or give nothing if it will not open.

    What will not open gates nothing, as where `.codex` is a file.
    """
    try:
        return read_bytes(path, _READ_AT_MOST) or b""
    except OSError:
        return b""
