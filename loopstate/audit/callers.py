"""The workflows and the agents' hooks that are set up to ask the gate."""

from __future__ import annotations

import re
from pathlib import Path

from loopstate.agents.adapter import all_adapters
from loopstate.model.names import loop_id
from loopstate.model.terms import AgentName
from loopstate.repository.files import Repository
from loopstate.system.files import read_bytes


def gating_workflows(repo: Repository) -> dict[str, str]:
    """The loops that a workflow asks the gate about, each with that workflow's name."""
    found: dict[str, str] = {}
    folder = Path(repo.site.top or repo.site.root, ".github", "workflows")
    for path in sorted(filter(Path.is_file, folder.glob("*.y*ml"))):
        text = (read_bytes(str(path), 1 << 20) or b"").decode(errors="replace")
        text = re.sub(r"(?m)^[ \t]*#.*", "", text)
        names = re.findall(r"loopstate (?:check|run) (?:--?\w+ )?[\"']?([\w-]+)", text)
        if re.search(r"uses:.{0,200}loopstate", text):
            names += re.findall(r"\bloop: *[\"']?([\w -]+)", text)
        for name in names:
            found.setdefault(repo.policy.resolve(loop_id(name)), path.name)
    return found


def hook_files(repo: Repository) -> dict[AgentName, bytes]:
    """The content of each agent's settings that have our hook."""
    found = {}
    for agent, adapter in all_adapters().items():
        content = read_bytes(f"{repo.site.here}/{adapter.HOOK_FILE}")
        content = content or read_bytes(f"{repo.site.root_top}/{adapter.HOOK_FILE}") or b""
        if f"loopstate hook {agent}".encode() in content:
            found[agent] = content
    return found
