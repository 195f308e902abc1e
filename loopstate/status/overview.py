"""The linter's findings, and what the gate would answer each loop now. It writes nothing."""

from __future__ import annotations

import os
import re
import shutil
import subprocess

from loopstate.agents import command_hooks, launch
from loopstate.agents.adapter import adapter_for
from loopstate.agents.events import Moment
from loopstate.decide.situation import Request, Situation
from loopstate.gate import admission
from loopstate.gate.admission import Decision
from loopstate.guard.hook_state import GuardState, guard_state
from loopstate.lint import linter
from loopstate.lint.findings import Finding, ShownFinding
from loopstate.model.claims import Claim
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.terms import AgentName
from loopstate.model.word import Word
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.status import callers

_PATIENCE = 20  # seconds, for a hook to start


class Gating(Word):
    COMMAND = "command"
    WORKFLOW = "workflow"
    HOOK = "hook"
    NOTHING = "nothing"


class Wiring(Record):
    loop: str
    gated_by: Gating
    message: str
    fixes: list[str] = []


class _Hooks(Record):
    working: list[AgentName] = []
    fixes: list[str] = []


class Overview(Record):
    NOT_IN_JSON = ("found", "stopped")

    findings: list[ShownFinding]
    loops: list[Decision]
    wiring: list[Wiring]
    guard: GuardState | None
    found: list[Finding]
    stopped: bool  # damage keeps the gate from answering any loop


def overview(repo: Repository) -> Overview:
    repo.ask_github()
    repo.require_files()
    transaction = views.look_anyway(repo, lambda transaction: transaction)
    found = linter.findings(repo, transaction)
    stopped = not transaction.has_ledger or bool(repo.project.damage or transaction.history.damage)
    decisions = []
    if not stopped:
        decisions = _previews(transaction)
    shown = [ShownFinding.of(finding) for finding in found]
    return Overview(shown, decisions, wiring(repo), guard_state(repo.site), found, stopped)


def _previews(situation: Situation) -> list[Decision]:
    return [
        admission.preview(situation, loop, Request(Claim(loop.id)))
        for loop in situation.policy.by_priority()
    ]


def wiring(repo: Repository) -> list[Wiring]:
    loops = repo.policy.by_priority()
    workflows = callers.gating_workflows(repo)
    hooks = _Hooks()
    if not all(loop.can_be_started or loop.id in workflows for loop in loops):
        hooks = _installed_hooks(repo)
    return [_wiring(repo, loop, workflows.get(loop.id), hooks) for loop in loops]


def _wiring(repo: Repository, loop: Loop, workflow: str | None, hooks: _Hooks) -> Wiring:
    if workflow:
        return Wiring(loop.id, Gating.WORKFLOW, f"the workflow {workflow}")
    starter = "`daemon` or `tick`" if loop.falls_due else "`run`"
    if loop.command:
        return Wiring(loop.id, Gating.COMMAND, f"{starter}, which starts its command")
    if loop.agent:
        obstacles = launch.obstacles(repo, loop)
        if obstacles:
            return Wiring(loop.id, Gating.NOTHING, f"nothing: {loop.agent} cannot start", obstacles)
        return Wiring(loop.id, Gating.COMMAND, f"{starter}, which starts {loop.agent}")
    if hooks.working:
        prompt = f"a prompt that starts with [loop: {loop.id}]"
        if loop.command_text:
            prompt = "its Command cell as a prompt"
        message = f"the hook of {' or '.join(hooks.working)}, on {prompt}"
        return Wiring(loop.id, Gating.HOOK, message, hooks.fixes)
    fix = "run `loopstate init --agent NAME`, or start the agent with `loopstate run LOOP -- …`"
    return Wiring(loop.id, Gating.NOTHING, "nothing in this repository", hooks.fixes or [fix])


def _installed_hooks(repo: Repository) -> _Hooks:
    hooks = _Hooks()
    for agent, content in callers.hook_files(repo).items():
        adapter = adapter_for(agent)
        again = f"`loopstate init --agent {agent}`"
        try:
            is_current = adapter.with_hooks(content) == content
        except (ValueError, RecursionError):
            hooks.fixes.append(f"repair {adapter.HOOK_FILE}, which {agent} cannot read")
            continue
        if re.search(rb'"disableAllHooks":\s*true', content):
            hooks.fixes.append(f"take disableAllHooks out of {adapter.HOOK_FILE}")
        elif not _starts(repo, agent, finds_us=b"loopstate/bin" in content):
            hooks.fixes.append(f"{agent}'s hook cannot start loopstate; run {again} in this clone")
        else:
            hooks.working.append(agent)
            if not is_current:
                hooks.fixes.append(f"{agent}'s hooks miss some events; run {again}")
            if adapter.TRUST_STEP:
                hooks.fixes.append(f"if you have not yet: {adapter.TRUST_STEP}")
    return hooks


def _starts(repo: Repository, agent: AgentName, finds_us: bool) -> bool:
    """Run our own line, never the file's, on input that it must complain of."""
    line = command_hooks.shell_line(agent, Moment.TOOL)
    if not finds_us:
        return bool(shutil.which("loopstate"))
    environment = {name: text for name, text in os.environ.items() if "LOOPSTATE" not in name}
    try:
        hook = subprocess.run(
            ["/bin/sh", "-c", line],
            input=b"no event",
            cwd=repo.site.here,
            env=environment,
            capture_output=True,
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return hook.stderr.startswith(b"loopstate: cannot read the hook's event")
