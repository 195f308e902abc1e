"""The hook protocol that Claude Code began, and that other agents follow with small changes."""

from __future__ import annotations

import json
import os
import re

from loopstate.agents.events import HookAnswer, HookEvent, HookReply, Moment
from loopstate.agents.readings import items, mapping, text
from loopstate.model.site import PROGRAM_FOLDER
from loopstate.model.terms import AgentName
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.agents.readings import Row

TIMEOUT = 150  # seconds: a prompt may wait for the ledger's lock, and for the pre-flight
_CANNOT_START = (
    "this hook cannot start loopstate, so no loop is gated or guarded here. "
    "Install it, and run loopstate init in this clone."
)
_TAGGED_PROMPT = r'"prompt": *"(Automation: .*|.*<scheduled-task .*)?\[loop:'
_PATCHED_FILE = r"(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$"


def event_of(agent: AgentName, raw: Row, moments: dict[str, Moment]) -> HookEvent | None:
    name = text(raw.get("hook_event_name"))
    if name not in moments:
        return None
    return HookEvent(
        agent,
        moments[name],
        session=text(raw.get("session_id")),
        cwd=text(raw.get("cwd")) or os.getcwd(),
        name=name,
        turn=text(raw.get("prompt_id") or raw.get("turn_id")),
        transcript=text(raw.get("transcript_path")),
        from_subagent=bool(raw.get("agent_id")),
        subagent=text(raw.get("agent_id")),
        prompt=text(raw.get("prompt")).strip(),
        closes_session=name in ("SessionEnd", "dispose"),
    )


def patched_files(patch: str) -> list[str]:
    """List the paths in the patch format of OpenAI's models, which three of the agents take."""
    if "*** Begin Patch" not in patch:
        return []
    return re.findall(_PATCHED_FILE, patch)


def reply(event: HookEvent, answer: HookAnswer, can_end_turn: bool) -> HookReply:
    if answer.denial and event.moment == Moment.PROMPT:
        return HookReply(out={"decision": "block", "reason": answer.denial})
    if answer.denial and answer.ends_turn and can_end_turn:
        denial = {
            "hookEventName": event.name,
            "permissionDecision": "deny",
            "permissionDecisionReason": answer.denial,
        }
        return HookReply(
            out={"continue": False, "stopReason": answer.denial, "hookSpecificOutput": denial}
        )
    if answer.denial:
        return HookReply(2)
    out: dict[str, object] = {}
    if answer.for_agent:
        context = {"hookEventName": event.name, "additionalContext": answer.for_agent}
        out["hookSpecificOutput"] = context
    if answer.for_person:
        out["systemMessage"] = answer.for_person
    return HookReply(out=out)


def shell_line(agent: AgentName, moment: Moment) -> str:
    """Write the shell line that starts our hook.

    The file is shared, so it has no path of this machine. A missing program would allow all.
    """
    find = (
        "command -v loopstate >/dev/null || "
        f'PATH="$PATH:$(git rev-parse --git-common-dir 2>/dev/null)/{PROGRAM_FOLDER}"; '
    )
    if moment != Moment.PROMPT:
        return f"{find}command -v loopstate >/dev/null && exec loopstate hook {agent}; exit 0"
    block = '{\\"decision\\":\\"block\\",\\"reason\\":\\"$why\\"}'
    return find + (
        # Any other code means that it is missing, or that its Python is.
        f"loopstate hook {agent}; code=$?; case $code in 0|2) exit $code;; esac; "
        f"why='{_CANNOT_START}'; "
        'echo "$why" >&2; '
        f"if [ -n \"$LOOPSTATE_LOOP\" ] || grep -Eq '{_TAGGED_PROMPT}'; "
        f'then echo "{block}"; else echo "{{\\"systemMessage\\":\\"$why\\"}}"; fi'
    )


def with_hooks(
    content: bytes | None, agent: AgentName, moments: dict[str, Moment], timeouts: dict[str, int]
) -> bytes:
    """Add our hooks to a settings file.

    Everything else in the file is kept, and an earlier release's hooks are replaced.
    """
    before = settings_in(content)
    hooks = dict(before.get("hooks", {}))
    for name, moment in moments.items():
        groups = hooks.get(name, [])
        if not isinstance(groups, list):
            raise ValueError(f"hooks.{name} is not a list")
        ours = {"type": "command", "command": shell_line(agent, moment), "timeout": timeouts[name]}
        if {"hooks": [ours]} not in groups:
            hooks[name] = _replacing_ours(groups, agent, ours)
    after = before | {"hooks": hooks}
    if content and after == before:
        return content
    return json.dumps(after, indent=2, ensure_ascii=False).encode() + b"\n"


def settings_in(content: bytes | None) -> Row:
    if not content or not content.strip():
        return {}
    settings = json.loads(content)
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise ValueError("it is not an object with `hooks`")
    return settings


def _replacing_ours(groups: list[object], agent: AgentName, ours: Row) -> list[object]:
    """Put our hook among an event's groups.

    A command that the user has changed stays as it is, and no second one is added.
    """
    plain = f"loopstate hook {agent}"
    kept: list[object] = []
    for group in groups:
        hooks = items(mapping(group).get("hooks"))
        others = [hook for hook in hooks if mapping(hook).get("command") != plain]
        if others == hooks:
            kept.append(group)
        elif others:
            kept.append(mapping(group) | {"hooks": others})
    if f"hook {agent}" not in json.dumps(kept):
        kept.append({"hooks": [ours]})
    return kept
