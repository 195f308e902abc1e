"""The adapter for Google's Gemini CLI."""

from __future__ import annotations

import contextlib
import json
import os
import time

from loopstate.agents import command_hooks
from loopstate.agents.events import HookAnswer, HookEvent, HookReply, Launch, Moment, Permit
from loopstate.agents.narration import Act, Told, tool_call, tool_result
from loopstate.agents.readings import (
    Activity,
    CommandAsked,
    CommandDenied,
    Fault,
    ModelCall,
    Reading,
    SessionSeen,
    SessionTotal,
    TurnEnd,
    classes,
    count,
    items,
    mapping,
    text,
    time_of,
)
from loopstate.model.terms import AgentName
from loopstate.system.files import read_bytes, user_id
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from loopstate.agents.readings import Row

PROGRAM = "gemini"
HOOK_FILE = ".gemini/settings.json"
HOOKS_AT_TOP = False
SETTINGS: tuple[str, ...] = (".gemini/settings.json", ".gemini/policies/")
SESSION_VARIABLE = ""
MARKS_TURN_END = False
TELLS_OF_INTERRUPTS = False
TRANSCRIPT_LAG = 0.0
CAN_END_TURN = True
HEADLESS_WORDS: tuple[str, ...] = ("-p", "--prompt")
TRUST_STEP = "start gemini here once, and trust the folder; your own sessions need that"

_MOMENTS = {
    "BeforeAgent": Moment.PROMPT,
    "BeforeTool": Moment.TOOL,
    "AfterAgent": Moment.STOP,
    "SessionEnd": Moment.END,
}
_EDITORS = ("write_file", "replace")
_SHELL = "run_shell_command"
_TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"
_REPORT_IS_FRESH = 10  # seconds


def read_event(raw: Row) -> HookEvent | None:
    event = command_hooks.event_of(AgentName.GEMINI, raw, _MOMENTS)
    if not event:
        return None
    path = text(mapping(raw.get("tool_input")).get("file_path"))
    if path and raw.get("tool_name") in _EDITORS:
        event.edits = [path]
    if raw.get("tool_name") == _SHELL:
        arguments = mapping(raw.get("tool_input"))
        event.unhooked_command = text(arguments.get("command"))
        event.command_folder = text(arguments.get("dir_path"))
    if event.moment == Moment.PROMPT and event.transcript:
        event.last_typed_at = _last_typed_at(event)
    if event.moment == Moment.END:
        report = _fresh_error_report()
        if report:
            event.end = TurnEnd(fault=_fault(report))
    return event


def _last_typed_at(event: HookEvent) -> float | None:
    """Find when a person last typed a prompt.

    Another hook's reason for going on comes as a prompt, but not into this list of them.
    """
    projects_folder = os.path.dirname(os.path.dirname(event.transcript))
    try:
        typed = items(json.loads(read_bytes(f"{projects_folder}/logs.json") or b"[]"))
    except (OSError, ValueError):
        return None
    for row in map(mapping, reversed(typed)):
        if row.get("sessionId") == event.session:
            return time_of(row)
    return None


def _newest_error_report() -> bytes:
    """Read the start of our newest error report, if it is fresh.

    The folder may hold other users' too. A run in a worktree has a folder of its own inside it.
    """
    from glob import escape, glob
    from tempfile import gettempdir

    start, written_at = b"", time.time() - _REPORT_IS_FRESH
    folder, name = escape(gettempdir()), "gemini-client-error-*.json"
    for path in [*glob(f"{folder}/{name}"), *glob(f"{folder}/*/{name}")]:
        with contextlib.suppress(OSError):
            status = os.stat(path)
            if status.st_mtime >= written_at and status.st_uid == user_id():
                start, written_at = read_bytes(path, 4000) or b"", status.st_mtime
    return start


def _fresh_error_report() -> str:
    """Read an API error's message and status.

    No hook and no transcript has an API error's status. A file that it leaves has.
    """
    start = _newest_error_report().decode(errors="replace")
    message, _, stack = start.replace("\\", "").partition('"stack"')
    if "RetryableQuotaError" in stack:
        return f"status 429 {message}"
    if "TerminalQuotaError" in stack:
        return f"usage limit {message}"
    return message


def _fault(message: str) -> Fault:
    from loopstate.agents import faults

    return faults.of_error(message)


def reply(event: HookEvent, answer: HookAnswer) -> HookReply:
    return command_hooks.reply(event, answer, CAN_END_TURN)


def with_hooks(content: bytes | None) -> bytes:
    milliseconds = dict.fromkeys(_MOMENTS, command_hooks.TIMEOUT * 1000)
    return command_hooks.with_hooks(content, AgentName.GEMINI, _MOMENTS, milliseconds)


def command(launch: Launch) -> list[str]:
    allowed = [*_EDITORS, *(f"{_SHELL}({start})" for start in launch.shell_commands)]
    line = [PROGRAM, "--output-format", "stream-json", f"--allowed-tools={','.join(allowed)}"]
    if launch.model:
        line.append(f"--model={launch.model}")
    return [*line, f"--prompt={launch.prompt}"]


def permit(launch: Launch) -> Permit:
    """Give it the variables with which it starts anywhere, and passes ours on.

    Where it sees GitHub Actions, its commands and hooks get neither ours nor gh's. It starts only
    in a trusted folder, and then runs that folder's hooks, so only a person may trust another's.
    """
    permit = Permit(variables={"GITHUB_SHA": ""})
    if os.environ.get("SURFACE") == "Github":
        permit.variables["SURFACE"] = ""
    if _TRUST_VARIABLE not in os.environ and _has_only_our_hooks(launch.folder):
        permit.variables[_TRUST_VARIABLE] = "true"
    return permit


def _has_only_our_hooks(folder: str) -> bool:
    try:
        settings = command_hooks.settings_in(read_bytes(f"{folder}/{HOOK_FILE}"))
    except ValueError:
        return False
    ours = [command_hooks.shell_line(AgentName.GEMINI, moment) for moment in Moment]
    for groups in settings.get("hooks", {}).values():
        for group in map(mapping, items(groups)):
            if any(mapping(hook).get("command") not in ours for hook in items(group.get("hooks"))):
                return False
    return True


def own_secrets(model: str) -> list[str]:
    return [
        "GEMINI_*",
        "GOOGLE_API_KEY",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_CLOUD_ACCESS_TOKEN",
    ]


def read_output(row: Row) -> Iterator[Reading]:
    if row.get("type") == "tool_use" and row.get("tool_name") == _SHELL:
        line = text(mapping(row.get("parameters")).get("command"))
        yield CommandAsked(id=text(row.get("tool_id")), line=line)
    if "denied by policy" in text(mapping(row.get("error")).get("message")):
        yield CommandDenied(id=text(row.get("tool_id")))
    if row.get("type") == "init" and row.get("session_id"):
        yield SessionSeen(session=text(row["session_id"]))
    if row.get("type") != "result" or "stats" not in row:
        return
    stats = mapping(row["stats"])
    models = []
    for name, value in (mapping(stats.get("models")) or {"": stats}).items():
        used = mapping(value)
        tokens = _tokens(used.get("total_tokens"), used.get("input_tokens"), used.get("cached"))
        models.append(ModelCall(model=name, tokens=tokens))
    yield SessionTotal(models=models, is_cumulative=True)
    yield _end(row)
    yield Activity(is_at_work=False)


def _end(result: Row) -> TurnEnd:
    from loopstate.agents import faults

    error = mapping(result.get("error"))
    if result.get("status") != "error":
        return TurnEnd()
    if error.get("type") == "FatalCancellationError":
        return TurnEnd(interrupted=True)
    if error.get("type") == "FatalTurnLimitedError":
        return TurnEnd(fault=faults.own("the agent reached its limit of turns"))
    return TurnEnd(fault=_fault(f"{text(error.get('message'))} {_fresh_error_report()}"))


def _tokens(total: object, input: object, cached: object) -> dict[str, int]:
    """Sort a count into classes. Thoughts are paid for as output, and only the total has them."""
    return classes(input, count(total) - count(input), 0, cached, input_has_cache=True)


def transcripts(session: str, named: str, since: float) -> list[str]:
    from glob import escape, glob

    if not named:
        home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
        chats = glob(f"{escape(home)}/.gemini/tmp/*/chats/session-*.jsonl")
        found = [path for path in chats if path.endswith(f"-{session[:8]}.jsonl")]
        if not found:
            return []
        named = max(found, key=os.path.getmtime)
    return [named, *glob(f"{escape(os.path.dirname(named))}/{escape(session)}/*.jsonl")]


def read_transcript(row: Row) -> Iterator[Reading]:
    used = mapping(row.get("tokens"))
    if used:
        tokens = _tokens(used.get("total"), used.get("input"), used.get("cached"))
        yield ModelCall(time_of(row), text(row.get("id")), text(row.get("model")), tokens)


def narrate(row: Row) -> list[Told] | None:
    kind = text(row.get("type"))
    if "timestamp" not in row:
        return None
    if kind == "error" and row.keys() <= {"type", "message", "timestamp", "severity"}:
        return [Told(Act.ERROR, text(row.get("message")))]
    error = text(mapping(row.get("error")).get("message"))
    if kind == "message" and row.get("role") == "assistant":
        return [Told(Act.SAYS, text(row.get("content")), is_fragment=bool(row.get("delta")))]
    if kind == "tool_use" and "tool_name" in row:
        return [tool_call(row["tool_name"], row.get("parameters"))]
    if kind == "tool_result" and "tool_id" in row:
        return [tool_result(error or row.get("output"), row.get("status") == "error")]
    if kind == "result" and "stats" in row:
        return [Told(Act.ERROR, error)]
    if (kind == "init" and "session_id" in row) or (kind == "message" and "role" in row):
        return []
    return None
