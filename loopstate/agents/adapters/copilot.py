"""The adapter for GitHub's Copilot CLI."""

from __future__ import annotations

import contextlib
import json
import os

from loopstate.agents import command_hooks
from loopstate.agents.events import HookAnswer, HookEvent, HookReply, Launch, Moment, Permit
from loopstate.agents.narration import Act, Told, of_subagent, tool_call, tool_result
from loopstate.agents.readings import (
    Activity,
    CommandAsked,
    CommandDenied,
    HiddenSpend,
    ModelCall,
    Reading,
    SessionSeen,
    TurnEnd,
    TurnGoesOn,
    classes,
    count,
    mapping,
    text,
    time_of,
)
from loopstate.model.terms import AgentName
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from loopstate.agents.readings import Row

PROGRAM = "copilot"
HOOK_FILE = ".github/hooks/loopstate.json"
HOOKS_AT_TOP = True
SETTINGS: tuple[str, ...] = (".github/hooks/", ".github/copilot/")
SESSION_VARIABLE = "COPILOT_AGENT_SESSION_ID"
MARKS_TURN_END = True
TELLS_OF_INTERRUPTS = True
TRANSCRIPT_LAG = 0.2
CAN_END_TURN = False
HEADLESS_WORDS: tuple[str, ...] = ("-p", "--prompt")
TRUST_STEP = "start copilot here once, and trust the folder; it skips the hooks until then"

_MOMENTS = {
    "userPromptSubmitted": Moment.PROMPT,
    "preToolUse": Moment.TOOL,
    "agentStop": Moment.STOP,
    "sessionEnd": Moment.END,
}
# The input does not name its event, but each has a key of its own.
_MOMENTS_BY_KEY = {
    "toolName": Moment.TOOL,
    "prompt": Moment.PROMPT,
    "stopReason": Moment.STOP,
    "reason": Moment.END,
}
_EDITORS = ("create", "edit", "str_replace_editor", "write")
_STARTS_WORK = ("assistant.turn_start", "subagent.started")
_ENDS_WORK = ("assistant.idle", "subagent.completed", "subagent.failed")
_HAVE_SUBCOMMANDS = (
    *("npm", "npx", "pnpm", "yarn", "pip", "poetry", "cargo", "go"),
    *("dotnet", "mvn", "gradle", "bundle", "composer", "glab"),
)
_BORROWED_KEYS = {
    "session_id": "sessionId",
    "parent_agent_id": "parentAgentId",
    "tool_name": "toolName",
    "tool_input": "toolArgs",
    "stop_reason": "stopReason",
}


def read_event(raw: Row) -> HookEvent | None:
    moments = [moment for key, moment in _MOMENTS_BY_KEY.items() if key in raw]
    if not moments:
        return None
    parent = text(raw.get("parentAgentId"))
    event = HookEvent(
        AgentName.COPILOT,
        moments[0],
        session=parent or text(raw.get("sessionId")),
        cwd=text(raw.get("cwd")) or os.getcwd(),
        from_subagent=bool(parent),
        prompt=text(raw.get("prompt")).strip(),
        edits=_edits(text(raw.get("toolName")).lower(), raw.get("toolArgs")),
        closes_session=moments[0] == Moment.END,
    )
    if event.prompt.startswith("<system_notification>"):
        event.finished_task = ""
    return event


def read_borrowed_event(raw: Row) -> HookEvent | None:
    """Read an event that came through Claude Code's settings.

    It counts unless our own hook hears it too.
    """
    project = os.environ.get("COPILOT_PROJECT_DIR") or text(raw.get("cwd"))
    if os.path.exists(os.path.join(project, HOOK_FILE)):
        return None
    return read_event({_BORROWED_KEYS.get(key, key): value for key, value in raw.items()})


def _edits(tool: str, arguments: object) -> list[str]:
    if isinstance(arguments, str):
        with contextlib.suppress(ValueError):
            arguments = json.loads(arguments)
    named = mapping(arguments)
    if tool in _EDITORS and named.get("path") and named.get("command") != "view":
        return [text(named["path"])]
    patch = text(arguments) or text(named.get("input")) or text(named.get("patch"))
    return command_hooks.patched_files(patch)


def reply(event: HookEvent, answer: HookAnswer) -> HookReply:
    if answer.denial and event.moment == Moment.TOOL:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
        return HookReply(2, dict(denial))
    if answer.for_agent:
        return HookReply(out={"additionalContext": answer.for_agent})
    return command_hooks.reply(event, answer, CAN_END_TURN)


def with_hooks(content: bytes | None) -> bytes:
    """Give the hook file's content.

    The file is ours alone, so one that the user has changed stays as it is.
    """
    if command_hooks.settings_in(content) and content:
        return content
    hooks = {}
    for name, moment in _MOMENTS.items():
        line = command_hooks.shell_line(AgentName.COPILOT, moment)
        hooks[name] = [{"type": "command", "bash": line, "timeoutSec": command_hooks.TIMEOUT}]
    return json.dumps({"version": 1, "hooks": hooks}, indent=2).encode() + b"\n"


def command(launch: Launch) -> list[str]:
    """Build its command line, with the session's id.

    Its output names the session only at the end, too late to follow the transcript.
    """
    line = [PROGRAM, "--output-format", "json", "--session-id", launch.session]
    line.append("--allow-tool=write")
    if launch.model:
        line.append(f"--model={launch.model}")
    starts = list(dict.fromkeys(map(_as_it_tells_apart, launch.shell_commands)))
    if launch.mcp_server:
        starts.remove("loopstate")  # all of it would have `loopstate run`, which starts anything
        program, *arguments = launch.mcp_server
        servers = {"mcpServers": {"loopstate": {"command": program, "args": arguments}}}
        line += ["--additional-mcp-config", json.dumps(servers), "--allow-tool=loopstate"]
    line += [f"--allow-tool=shell({start}:*)" for start in starts]
    return [*line, f"--prompt={launch.prompt}"]


def _as_it_tells_apart(start: str) -> str:
    """Cut a command's start to the words that its rules can match. A longer rule matches none."""
    program, *rest = start.split()
    if program in ("git", "gh"):
        return start
    if program in _HAVE_SUBCOMMANDS:
        return " ".join([program, *rest[:1]])
    return program


def permit(launch: Launch) -> Permit:
    return Permit()


def own_secrets(model: str) -> list[str]:
    return ["COPILOT_*"]


def read_output(row: Row) -> Iterator[Reading]:
    yield from _shell_call(text(row.get("type")), mapping(row.get("data")))
    kind = text(row.get("type"))
    if kind in _STARTS_WORK or kind in _ENDS_WORK:
        yield Activity(is_at_work=kind in _STARTS_WORK, worker=text(row.get("agentId")))
    if row.get("type") == "session.error" and not row.get("agentId"):
        yield _failed(mapping(row.get("data")), None)
    elif row.get("type") == "result" and "exitCode" in row:
        yield SessionSeen(session=text(row.get("sessionId")))
        if not row["exitCode"]:
            yield TurnEnd()


def _shell_call(kind: str, data: Row) -> Iterator[Reading]:
    id = text(data.get("toolCallId"))
    if kind == "tool.execution_start" and data.get("toolName") == "bash":
        yield CommandAsked(id=id, line=text(mapping(data.get("arguments")).get("command")))
    elif kind == "tool.execution_complete" and mapping(data.get("error")).get("code") == "denied":
        yield CommandDenied(id=id)


def _failed(error: Row, at: float | None) -> TurnEnd:
    from loopstate.agents import faults

    words = f"{text(error.get('errorType'))} {text(error.get('message'))}"
    if error.get("errorType") == "quota":
        return TurnEnd(at, faults.usage_limit(None))
    return TurnEnd(at, faults.of_error(words, count(error.get("statusCode"))))


def transcripts(session: str, named: str, since: float) -> list[str]:
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return [f"{home}/session-state/{session}/events.jsonl"]


def read_transcript(row: Row) -> Iterator[Reading]:
    at = time_of(row)
    data = mapping(row.get("data"))
    if row.get("type") == "session.usage_record":
        used = mapping(data.get("usage"))
        tokens = classes(
            used.get("inputTokens"),
            used.get("outputTokens"),
            used.get("cacheWriteTokens"),
            used.get("cacheReadTokens"),
            input_has_cache=True,
        )
        yield ModelCall(at, text(row.get("id")), text(used.get("model")), tokens)
    elif row.get("type") == "session.error" and not row.get("agentId"):
        yield _failed(data, at)
    elif row.get("type") == "hook.end" and data.get("hookType") == "agentStop":
        is_blocked = mapping(data.get("output")).get("decision") == "block"
        if not row.get("agentId"):
            yield TurnGoesOn(at) if is_blocked else TurnEnd(at)
    elif row.get("type") == "session.compaction_start":
        yield HiddenSpend(at)
    elif row.get("type") == "abort" and not row.get("agentId"):
        yield TurnEnd(at, interrupted=True)


def narrate(row: Row) -> list[Told] | None:
    kind = text(row.get("type"))
    if ("parentId" in row and "." in kind) or (kind == "result" and "exitCode" in row):
        return of_subagent(_told(kind, mapping(row.get("data"))), row.get("agentId"))
    return None


def _told(kind: str, data: Row) -> list[Told]:
    if kind == "assistant.message":
        return [Told(Act.SAYS, text(data.get("content")))]
    if kind == "tool.execution_start":
        return [tool_call(data.get("toolName"), data.get("arguments"))]
    if kind == "tool.execution_complete":
        error = mapping(data.get("error")).get("message")
        failed = data.get("success") is False or mapping(data.get("shellExecution")).get("exitCode")
        return [tool_result(error or mapping(data.get("result")).get("content"), failed)]
    if kind == "session.error":
        return [Told(Act.ERROR, text(data.get("message")))]
    if kind == "session.warning":
        return [Told(Act.NOTE, text(data.get("message")))]
    return []
