"""The adapter for OpenAI's Codex."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
from datetime import date, timedelta

from loopstate.agents import command_hooks
from loopstate.agents.events import HookAnswer, HookEvent, HookReply, Launch, Moment, Permit
from loopstate.agents.narration import Act, Told, tool_call, tool_result
from loopstate.agents.readings import (
    Activity,
    CommandDenied,
    HiddenSpend,
    ModelCall,
    Reading,
    SessionSeen,
    SessionTotal,
    TurnEnd,
    classes,
    items,
    mapping,
    text,
    time_of,
)
from loopstate.model.terms import AgentName
from loopstate.system.files import read_bytes
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from loopstate.agents.readings import Row

PROGRAM = "codex"
HOOK_FILE = ".codex/hooks.json"
HOOKS_AT_TOP = False
SETTINGS: tuple[str, ...] = (".codex/hooks.json", ".codex/config.toml", ".codex/rules/")
SESSION_VARIABLE = "CODEX_SESSION_ID"
MARKS_TURN_END = True
TELLS_OF_INTERRUPTS = True
TRANSCRIPT_LAG = 0.0
CAN_END_TURN = False
HEADLESS_WORDS: tuple[str, ...] = ("exec",)
TRUST_STEP = "start codex here once, and trust the hooks with /hooks; it skips them until then"

_ROW_TYPES = ("thread.started", "turn.started", "turn.completed", "turn.failed")
_MOMENTS = {
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.TOOL,
    "Stop": Moment.STOP,
    "Interrupt": Moment.END,
    "SessionEnd": Moment.END,
}
_LAST_WORD = 3  # seconds: the most that it gives a hook while it is leaving
_SIGNS_OF_THE_SANDBOX = (
    "(?i)read-only file system|operation not permitted|network is unreachable|EAI_AGAIN|ENOTFOUND"
    "|could not resolve|name resolution|failed to connect|error connecting to"
)
_FOR_MCP = ["LOOPSTATE_LOOP", "LOOPSTATE_LEASE", "LOOPSTATE_ROOT", "PYTHONPATH"]


def read_event(raw: Row) -> HookEvent | None:
    event = command_hooks.event_of(AgentName.CODEX, raw, _MOMENTS)
    if not event:
        return None
    # It also applies a patch that it finds in a shell command.
    event.edits = command_hooks.patched_files(text(mapping(raw.get("tool_input")).get("command")))
    if event.name == "Interrupt":
        event.end = TurnEnd(interrupted=True)
    return event


def reply(event: HookEvent, answer: HookAnswer) -> HookReply:
    return command_hooks.reply(event, answer, CAN_END_TURN)


def with_hooks(content: bytes | None) -> bytes:
    timeouts = dict.fromkeys(_MOMENTS, command_hooks.TIMEOUT)
    timeouts |= {"Interrupt": _LAST_WORD, "SessionEnd": _LAST_WORD}
    return command_hooks.with_hooks(content, AgentName.CODEX, _MOMENTS, timeouts)


def command(launch: Launch) -> list[str]:
    """Build its command line.

    Its sandbox stays on, and our rules let the allowed commands out of it. It reads them only from
    a folder that it trusts, which does not make it trust a hook. With no worktree there is no
    place for them, so the sandbox gets the network.
    """
    line = [PROGRAM, "exec", "--json", "--sandbox", "workspace-write"]
    if launch.model:
        line.append(f"--model={launch.model}")
    if launch.has_worktree:
        folder = json.dumps(launch.folder, ensure_ascii=False)
        line += ["--config", f'projects={{{folder}={{trust_level="trusted"}}}}']
    else:
        line += ["--config", "sandbox_workspace_write.network_access=true"]
    for folder in launch.git_folders:
        line += ["--add-dir", folder]
    if launch.mcp_server:
        server = {
            "command": launch.mcp_server[0],
            "args": launch.mcp_server[1:],
            "required": True,  # or the first request may not wait for it
            "env_vars": _FOR_MCP,
            "default_tools_approval_mode": "approve",
        }
        for key, value in server.items():
            line += ["--config", f"mcp_servers.loopstate.{key}={json.dumps(value)}"]
    return [*line, "--", launch.prompt]


def permit(launch: Launch) -> Permit:
    rules = ""
    for start in launch.shell_commands:
        words = json.dumps(start.split(), ensure_ascii=False)
        rules += f'prefix_rule(pattern={words}, decision="allow")\n'
    return Permit(files={".codex/rules/loopstate.rules": rules})


def own_secrets(model: str) -> list[str]:
    return ["OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "CODEX_*"]


def read_output(row: Row) -> Iterator[Reading]:
    kind = row.get("type")
    if kind == "item.completed":
        yield from _denial(mapping(row.get("item")))
    if kind in ("turn.started", "turn.completed", "turn.failed"):
        yield Activity(is_at_work=kind == "turn.started")
    if kind == "thread.started":
        yield SessionSeen(session=text(row.get("thread_id")))
    elif kind == "turn.completed":
        usage = mapping(row.get("usage"))
        if usage:
            yield SessionTotal(models=[ModelCall(tokens=_tokens(usage))], is_cumulative=True)
        yield TurnEnd()
    elif kind == "turn.failed":
        yield HiddenSpend()
        yield _failed(mapping(row.get("error")), None)
    elif mapping(row.get("item")).get("type") == "collab_tool_call":
        yield HiddenSpend()


def _denial(item: Row) -> Iterator[CommandDenied]:
    """Find a command that was not let out of the sandbox, or that the sandbox made fail."""
    if item.get("type") != "command_execution" or item.get("status") not in ("failed", "declined"):
        return
    output = text(item.get("aggregated_output"))
    if item.get("exit_code") is not None and not re.search(_SIGNS_OF_THE_SANDBOX, output):
        return
    line = text(item.get("command"))
    with contextlib.suppress(ValueError):
        _, option, script = shlex.split(line)
        if option in ("-c", "-lc"):
            line = script
    yield CommandDenied(id=text(item.get("id")), line=line, is_sure=False)


def _tokens(usage: Row) -> dict[str, int]:
    return classes(
        usage.get("input_tokens"),
        usage.get("output_tokens"),
        usage.get("cache_write_input_tokens"),
        usage.get("cached_input_tokens"),
        input_has_cache=True,
    )


def _failed(error: Row, at: float | None) -> TurnEnd:
    from loopstate.agents import faults

    return TurnEnd(at, faults.of_error(text(error.get("message"))))


def transcripts(session: str, named: str, since: float) -> list[str]:
    """List a session's transcripts.

    Each thread has a file, under the day it began. A subagent's starts with the session's id.
    """
    from glob import escape, glob

    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    paths = [named]
    if not named:
        rollouts = glob(f"{escape(home)}/sessions/*/*/*/*.jsonl")
        paths = [path for path in rollouts if path.endswith(f"-{session}.jsonl")]
    if not paths:
        return []
    folders = {os.path.dirname(paths[0])}
    day = date.fromtimestamp(since) - timedelta(1)
    while day <= date.today() + timedelta(1):
        folders.add(f"{home}/sessions/{day:%Y/%m/%d}")
        day += timedelta(1)
    for folder in folders:
        for path in glob(f"{escape(folder)}/rollout-*.jsonl"):
            is_recent = path not in paths and os.path.getmtime(path) >= since
            if is_recent and f'"{session}"'.encode() in (read_bytes(path, 1000) or b""):
                paths.append(path)
    return paths


def read_transcript(row: Row) -> Iterator[Reading]:
    at = time_of(row)
    payload = mapping(row.get("payload"))
    if row.get("type") == "token_usage_record":
        tokens = _tokens(mapping(payload.get("usage")))
        yield ModelCall(at, text(payload.get("response_id")), text(payload.get("model")), tokens)
    elif payload.get("type") == "task_complete" and payload.get("error"):
        yield _failed(mapping(payload["error"]), at)
    elif payload.get("type") == "task_complete":
        yield TurnEnd(at)
    elif payload.get("type") == "turn_aborted":
        yield TurnEnd(at, interrupted=True)


def narrate(row: Row) -> list[Told] | None:
    kind = text(row.get("type"))
    if kind == "error" and row.keys() <= {"type", "message"}:
        return [Told(Act.ERROR, text(row.get("message")))]
    if kind in _ROW_TYPES or (kind.startswith("item.") and "item" in row):
        return _told(kind, row)
    return None


def _told(kind: str, row: Row) -> list[Told]:
    if kind == "turn.failed":
        return [Told(Act.ERROR, text(mapping(row.get("error")).get("message")))]
    item = mapping(row.get("item"))
    what, failed = item.get("type"), item.get("status") in ("failed", "declined")
    if kind == "item.started" and what == "command_execution":
        return [tool_call("shell", item)]
    if kind == "item.started" and what in ("mcp_tool_call", "collab_tool_call"):
        return [tool_call(item.get("tool"), item.get("arguments") or item.get("prompt"))]
    if kind != "item.completed":
        return []
    if what == "agent_message":
        return [Told(Act.SAYS, text(item.get("text")))]
    if what == "error":  # a warning: the turn goes on
        return [Told(Act.NOTE, text(item.get("message")))]
    if what == "web_search":
        return [tool_call(what, item)]
    if what == "file_change":
        paths = [text(mapping(change).get("path")) for change in items(item.get("changes"))]
        return [tool_call("edit", ", ".join(paths)), tool_result("", failed)]
    answer = mapping(item.get("result")).get("content") or mapping(item.get("error")).get("message")
    return [tool_result(item.get("aggregated_output") or answer, failed)]
