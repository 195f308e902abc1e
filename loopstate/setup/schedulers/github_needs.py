"""What a loop's job needs on a fresh runner: programs, secrets and permissions."""

from __future__ import annotations

import re

from loopstate.agents.adapter import adapter_for
from loopstate.model.failures import agent_in
from loopstate.model.policy import Loop, Policy
from loopstate.model.terms import AgentName, Watch

# The versions that the tests run. tests/package.json has the same.
PACKAGES = {
    AgentName.CLAUDE_CODE: "@anthropic-ai/claude-code@2.1.358",
    AgentName.CODEX: "@openai/codex@0.177.4",
    AgentName.GEMINI: "@google/gemini-cli@0.72.0",
    AgentName.COPILOT: "@github/copilot@1.0.102",
    AgentName.OPENCODE: "opencode-ai@1.19.5",
}
# The package managers that `init` may write into `setup`, and that GitHub's runner lacks.
_TOOLS = {
    "uv": "pipx install uv",
    "poetry": "pipx install poetry",
    "pnpm": "npm install --global pnpm",
    "bun": "npm install --global bun",
}
_LOGINS = {  # any one of an agent's will do
    AgentName.CLAUDE_CODE: ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
    AgentName.CODEX: ["OPENAI_API_KEY"],
    AgentName.GEMINI: ["GEMINI_API_KEY"],
    AgentName.COPILOT: ["COPILOT_GITHUB_TOKEN"],
}


def _agent_of(loop: Loop) -> AgentName | None:
    """Find its `agent`, or the client that its `command` names."""
    name = loop.agent or agent_in(loop.command or [])
    return AgentName(name) if name else None


def install_line(loop: Loop, policy: Policy) -> str:
    steps = []
    agent = _agent_of(loop)
    if agent:
        steps.append(f"npm install --global {PACKAGES[agent]}")
    if loop.worktree:
        words = re.findall(r"[\w./-]+", str(policy.setup_for(loop)))
        steps += [line for tool, line in _TOOLS.items() if tool in words]
    return " && ".join(steps)


def logins(loop: Loop, policy: Policy) -> list[str]:
    """List the secrets by which its agent can reach the model. It needs one of them."""
    agent = _agent_of(loop)
    if not agent:
        return []
    by_model = adapter_for(agent).own_secrets(loop.model or policy.model or "")
    return _LOGINS.get(agent) or _as_secrets(by_model)


def passed(loop: Loop, policy: Policy) -> list[str]:
    return _as_secrets([*policy.pass_env, *loop.pass_env])


def _as_secrets(names: list[str]) -> list[str]:
    """Leave out patterns, and the names that are GitHub's or that the workflow sets itself."""
    usable = r"(?i)(?!GITHUB_|GH_TOKEN$|LOOPSTATE_)[a-z_][a-z0-9_]*"
    return [name for name in dict.fromkeys(names) if re.fullmatch(usable, name)]


def variables(loop: Loop, policy: Policy) -> dict[str, str]:
    """Map each of the job's secret variables to the repository's secret that fills it."""
    found = {name: name for name in logins(loop, policy) + passed(loop, policy)}
    if _agent_of(loop) == AgentName.CODEX:
        found.setdefault("CODEX_API_KEY", "OPENAI_API_KEY")  # the one that `codex exec` reads
    return found


def proposes(loop: Loop) -> bool:
    return loop.worktree and not loop.only_reports


def permissions(loop: Loop, policy: Policy) -> dict[str, str]:
    """Choose what its token may do, besides writing the ledger."""
    watches = {condition.watch for condition in loop.when}
    may_ask_anything = bool(_agent_of(loop)) or Watch.COMMAND in watches
    reads = set()
    if may_ask_anything:
        reads.add("issues")
    if may_ask_anything or Watch.OPEN_PRS in watches:
        reads |= {"actions", "checks", "pull-requests", "statuses"}
    if policy.github or Watch.MAIN_RED in watches:
        reads.add("actions")
    if policy.github:
        reads.add("pull-requests")
    found = dict.fromkeys(sorted(reads), "read")
    if proposes(loop):
        found["pull-requests"] = "write"
    return found
