"""The adapter for Claude Code."""

from __future__ import annotations

import os
import re

from loopstate.agents import command_hooks
from loopstate.agents.events import HookAnswer, HookEvent, HookReply, Launch, Moment, Permit
from loopstate.agents.narration import Act, Told, of_subagent, tool_call, tool_result
from loopstate.agents.readings import (
    CACHED_FOR_AN_HOUR,
    Activity,
    CommandDenied,
    Fault,
    HiddenSpend,
    ModelCall,
    QuotaSeen,
    Reading,
    SessionSeen,
    SessionTotal,
    TurnEnd,
    classes,
    count,
    dollars,
    items,
    mapping,
    text,
    time_of,
)
from loopstate.model.terms import AgentName
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from loopstate.agents.readings import Row

PROGRAM = "claude"
HOOK_FILE = ".claude/settings.json"
HOOKS_AT_TOP = False
SETTINGS: tuple[str, ...] = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/loop.md",
    ".claude/hooks/",
)
SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"
MARKS_TURN_END = True
TELLS_OF_INTERRUPTS = True
TRANSCRIPT_LAG = 0.0
CAN_END_TURN = True
HEADLESS_WORDS: tuple[str, ...] = ()
TRUST_STEP = ""

_ROW_TYPES = ("system", "assistant", "user", "stream_event", "rate_limit_event", "result")
_MOMENTS = {
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.TOOL,
    "Stop": Moment.STOP,
    "StopFailure": Moment.END,
    "SessionEnd": Moment.END,
}
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_SCHEDULERS = ("CronCreate", "CronList", "CronDelete", "ScheduleWakeup", "ToolSearch", "Skill")
_TASKS_WITH_NO_MODEL = {"local_bash", "monitor_mcp", "monitor_ws"}
_OWN_LIMITS = {
    "error_max_turns": "the agent reached its limit of turns",
    "error_max_budget_usd": "the agent reached its own limit of dollars",
}


def read_event(raw: Row) -> HookEvent | None:
    if "timestamp" in raw and "permission_mode" not in raw and os.environ.get("COPILOT_CLI"):
        from loopstate.agents.adapters import copilot  # it runs our settings' hooks too

        return copilot.read_borrowed_event(raw)
    event = command_hooks.event_of(AgentName.CLAUDE_CODE, raw, _MOMENTS)
    if not event:
        return None
    arguments = mapping(raw.get("tool_input"))
    if raw.get("tool_name") in _EDITORS:
        paths = [text(arguments.get(key)) for key in ("file_path", "notebook_path", "path")]
        event.edits = [path for path in paths if path]
    event.only_schedules = raw.get("tool_name") in _SCHEDULERS
    if event.prompt.startswith("<task-notification>"):
        named = re.search(r"<task-id>([^<]*)", event.prompt)
        event.finished_task = named[1] if named else ""
    for task in map(mapping, items(raw.get("background_tasks"))):
        if task.get("status") in ("running", "pending"):
            event.running_tasks.append(text(task.get("id")))
    if event.name == "StopFailure":
        words = [text(raw.get(key)) for key in ("error", "last_assistant_message", "error_details")]
        event.end = TurnEnd(fault=_api_fault(" ".join(words)))
    return event


def reply(event: HookEvent, answer: HookAnswer) -> HookReply:
    if answer.denial and event.moment == Moment.PROMPT:
        return HookReply(2)
    return command_hooks.reply(event, answer, CAN_END_TURN)


def with_hooks(content: bytes | None) -> bytes:
    timeouts = dict.fromkeys(_MOMENTS, command_hooks.TIMEOUT) | {"SessionEnd": 30}
    return command_hooks.with_hooks(content, AgentName.CLAUDE_CODE, _MOMENTS, timeouts)


def command(launch: Launch) -> list[str]:
    """Build its command line. It ignores a project's own rules until a person trusts the folder."""
    allowed = ["Edit(./**)", *(f"Bash({start}:*)" for start in launch.shell_commands)]
    usage = ["--output-format", "stream-json", "--verbose", "--include-partial-messages"]
    line = [PROGRAM, "-p", *usage, "--allowedTools", ",".join(allowed)]
    if launch.model:
        line.append(f"--model={launch.model}")
    return [*line, "--", launch.prompt]


def permit(launch: Launch) -> Permit:
    return Permit()


def own_secrets(model: str) -> list[str]:
    names = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"]
    names += ["ANTHROPIC_FOUNDRY_*", "CLAUDE_CODE_*"]
    if os.environ.get("CLAUDE_CODE_USE_BEDROCK"):
        names.append("AWS_*")
    if os.environ.get("CLAUDE_CODE_USE_VERTEX"):
        names.append("GOOGLE_APPLICATION_CREDENTIALS")
    return names


def read_output(row: Row) -> Iterator[Reading]:
    kind = row.get("type")
    if kind in ("system", "assistant", "stream_event", "result") and row.get("session_id"):
        yield SessionSeen(session=text(row["session_id"]))
    if kind == "assistant":
        yield from _call(mapping(row.get("message")))
    elif kind == "stream_event" and not row.get("parent_tool_use_id"):
        yield from _streamed(mapping(row.get("event")))
    elif kind == "rate_limit_event":
        yield from _quota(mapping(row.get("rate_limit_info")))
        yield from _limit(mapping(row.get("rate_limit_info")))
    elif kind == "result" and not {"stats", "exitCode"} & row.keys():  # two other agents' results
        yield from _denials(row)
        yield from _total(row)
        yield TurnEnd(fault=_result_fault(row))
        yield Activity(is_at_work=False)
    elif kind == "system" and row.get("subtype") == "init":  # it starts each turn
        yield Activity()
    elif kind == "system" and row.get("subtype") == "background_tasks_changed":
        kinds = {text(mapping(task).get("task_type")) for task in items(row.get("tasks"))}
        yield Activity(is_at_work=bool(kinds - _TASKS_WITH_NO_MODEL), worker="subagents")


def _denials(result: Row) -> Iterator[CommandDenied]:
    for call in map(mapping, items(result.get("permission_denials"))):
        line = text(mapping(call.get("tool_input")).get("command"))
        yield CommandDenied(id=text(call.get("tool_use_id")), line=line)


def _call(message: Row, at: float | None = None) -> Iterator[ModelCall]:
    usage = mapping(message.get("usage"))
    if usage and message.get("model") != "<synthetic>":
        yield ModelCall(at, text(message.get("id")), text(message.get("model")), _tokens(usage))


def _tokens(usage: Row) -> dict[str, int]:
    tokens = classes(
        usage.get("input_tokens"),
        usage.get("output_tokens"),
        usage.get("cache_creation_input_tokens"),
        usage.get("cache_read_input_tokens"),
    )
    for_an_hour = count(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"))
    if for_an_hour:
        tokens[CACHED_FOR_AN_HOUR] = for_an_hour
    return tokens


def _streamed(event: Row) -> Iterator[Reading]:
    """Read an event of a streamed message.

    A message's true output count comes only in its last event.
    """
    if event.get("type") == "message_start":
        for call in _call(mapping(event.get("message"))):
            yield call.but(opens_stream=True)
    elif event.get("type") == "message_delta":
        yield ModelCall(tokens=_tokens(mapping(event.get("usage"))), closes_stream=True)


def _quota(info: Row) -> Iterator[QuotaSeen]:
    """Read what an event says of a subscription's windows. Any part of that may be absent."""
    windows = {key: mapping(each) for key, each in mapping(info.get("unifiedWindows")).items()}
    own = text(info.get("rateLimitType")) or "usage"
    windows[own] = info | windows.get(own, {})
    for key, window in windows.items():
        share = window.get("utilization")
        is_overage = window.get("isUsingOverage") is True
        if is_overage:
            share = 1
        if isinstance(share, int | float) and 0 <= share <= 10:
            name = key.replace("five_hour", "5-hour").replace("seven_day", "weekly")
            yield QuotaSeen(
                window=name.replace("_", " "),
                used=round(100 * share, 3),
                resets_at=count(window.get("resetsAt")) or None,
                is_overage=is_overage,
            )


def _limit(info: Row) -> Iterator[Reading]:
    from loopstate.agents import faults

    if info.get("status") == "rejected" and not info.get("isUsingOverage"):
        yield TurnEnd(fault=faults.usage_limit(count(info.get("resetsAt")) or None))


def _total(result: Row) -> Iterator[Reading]:
    is_cumulative = not isinstance(result.get("model_usage_since_last_result"), dict)
    by_model = result.get("modelUsage" if is_cumulative else "model_usage_since_last_result")
    models = []
    for name, value in mapping(by_model).items():
        used = mapping(value)
        tokens = classes(
            used.get("inputTokens"),
            used.get("outputTokens"),
            used.get("cacheCreationInputTokens"),
            used.get("cacheReadInputTokens"),
        )
        models.append(ModelCall(model=name, tokens=tokens, usd=dollars(used.get("costUSD"))))
    # `usage` leaves out subagents, so it serves only when there is nothing else.
    usage = mapping(result.get("usage"))
    if usage and not models:
        models.append(ModelCall(tokens=_tokens(usage), usd=dollars(result.get("total_cost_usd"))))
    if models:
        yield SessionTotal(models=models, is_cumulative=is_cumulative)


def _result_fault(result: Row) -> Fault | None:
    """Find the fault in a result, if it has one. An API error has the subtype `success`."""
    from loopstate.agents import faults

    subtype = text(result.get("subtype"))
    if subtype in _OWN_LIMITS:
        return faults.own(_OWN_LIMITS[subtype])
    if result.get("is_error") is True or subtype.startswith("error"):
        return _api_fault(text(result.get("result")), count(result.get("api_error_status")))
    return None


def _api_fault(message: str, status: int = 0) -> Fault:
    from loopstate.agents import faults

    return faults.of_error(message, status)


def transcripts(session: str, named: str, since: float) -> list[str]:
    if not named:
        from glob import escape, glob

        home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        found = glob(f"{escape(home)}/projects/*/{escape(session)}.jsonl")
        if not found:
            return []
        named = found[0]
    paths = [named]
    for folder, _, names in os.walk(f"{named.removesuffix('.jsonl')}/subagents"):
        paths += [f"{folder}/{name}" for name in names if name.endswith(".jsonl")]
    return paths


def read_transcript(row: Row) -> Iterator[Reading]:
    at = time_of(row)
    message = mapping(row.get("message"))
    if row.get("isApiErrorMessage"):
        words = f"{text(row.get('error'))} {_first_text(message)}"
        yield TurnEnd(at, _api_fault(words, count(row.get("apiErrorStatus"))))
    elif row.get("type") == "assistant":
        yield from _call(message, at)
    elif row.get("subtype") == "stop_hook_summary" and not _goes_on(row):
        yield TurnEnd(at)
    elif mapping(row.get("attachment")).get("type") == "max_turns_reached":
        yield TurnEnd(at, _result_fault({"subtype": "error_max_turns"}))
    elif row.get("subtype") == "compact_boundary":  # the summary's request has no row
        yield HiddenSpend(at)
    elif _was_interrupted(row):
        yield TurnEnd(at, interrupted=True)


def _was_interrupted(row: Row) -> bool:
    if row.get("type") == "user":
        return _first_text(mapping(row.get("message"))).startswith("[Request interrupted")
    return mapping(row.get("attachment")).get("type") == "hook_stopped_continuation"


def _first_text(message: Row) -> str:
    parts = items(message.get("content")) or [{}]
    return text(mapping(parts[0]).get("text"))


def _goes_on(summary: Row) -> bool:
    """Say whether a Stop hook has blocked the stop. One that merely failed has not."""
    if summary.get("preventedContinuation"):
        return False
    failures = items(summary.get("failedHookErrorIndexes"))
    blocks = len(items(summary.get("hookErrors"))) - len(failures)
    return blocks > 0 or bool(summary.get("hookAdditionalContext"))


def narrate(row: Row) -> list[Told] | None:
    kind = text(row.get("type"))
    if not _is_its_row(kind, row):
        return None
    return of_subagent(_told(kind, row), row.get("parent_tool_use_id"))


def _is_its_row(kind: str, row: Row) -> bool:
    """Say whether it printed this. A wrapper may have dropped the session's id from some rows."""
    if kind == "result" and "is_error" in row:
        return True
    if kind in ("assistant", "user") and items(mapping(row.get("message")).get("content")):
        return True
    return "session_id" in row and (kind in _ROW_TYPES or "uuid" in row)


def _told(kind: str, row: Row) -> list[Told]:
    if kind == "result":
        return _conclusion(row)
    if row.get("subtype") == "api_retry":
        return [Told(Act.NOTE, f"it tries a request again: {text(row.get('error'))}")]
    if mapping(row.get("rate_limit_info")).get("status") == "rejected":
        return [Told(Act.ERROR, "the usage limit is reached")]
    told = []
    for block in map(mapping, items(mapping(row.get("message")).get("content"))):
        if block.get("type") == "text" and kind == "assistant":
            told.append(Told(Act.ERROR if row.get("error") else Act.SAYS, text(block.get("text"))))
        elif block.get("type") == "tool_use":
            told.append(tool_call(block.get("name"), block.get("input")))
        elif block.get("type") == "tool_result":
            told.append(tool_result(block.get("content"), block.get("is_error")))
    return told


def _conclusion(row: Row) -> list[Told]:
    subtype = text(row.get("subtype"))
    if not row.get("is_error") and not subtype.startswith("error"):
        return [Told(Act.CONCLUDES, text(row.get("result")))]
    errors = "\n".join(map(text, items(row.get("errors"))))
    return [Told(Act.ERROR, text(row.get("result")) or errors or subtype or "it gave no cause")]
