"""What a row of an agent's JSON stream tells a person. The five agents' rows are told apart."""

from __future__ import annotations

import json

from loopstate.agents.readings import items, mapping, text
from loopstate.model.record import Record
from loopstate.model.word import Word
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.agents.readings import Row

# Of a tool's arguments, the first of these says most about a call.
_TELLING = ("command", "cmd", "pattern", "file_path", "filePath", "path", "url", "query", "prompt")
_CLAUDE_TYPES = ("system", "assistant", "user", "stream_event", "rate_limit_event", "result")
_CODEX_TYPES = ("thread.started", "turn.started", "turn.completed", "turn.failed")


class Act(Word):
    SAYS = "agent"
    CALLS = "tool"
    GETS = "result"
    ERROR = "error"
    NOTE = "note"
    CONCLUDES = "concludes"  # its last words, which it may have said already


class Told(Record):
    act: Act
    words: str
    is_fragment: bool = False  # the next row may go on with these words
    by_subagent: bool = False


def told_by(row: Row) -> list[Told] | None:
    """None if it is no agent's row. Most rows are bookkeeping, and tell nothing."""
    kind = text(row.get("type"))
    if "sessionID" in row and kind:
        return _opencode(kind, mapping(row.get("part")), mapping(row.get("error")))
    if ("parentId" in row and "." in kind) or (kind == "result" and "exitCode" in row):
        return _of_subagent(_copilot(kind, mapping(row.get("data"))), row.get("agentId"))
    if kind in _CODEX_TYPES or (kind.startswith("item.") and "item" in row):
        return _codex(kind, row)
    if kind == "error" and row.keys() <= {"type", "message", "timestamp", "severity"}:
        return [Told(Act.ERROR, text(row.get("message")))]
    if _is_claudes(kind, row):
        return _of_subagent(_claude_code(kind, row), row.get("parent_tool_use_id"))
    if "timestamp" in row:
        return _gemini(kind, row)
    return None


def _is_claudes(kind: str, row: Row) -> bool:
    """A wrapper may have dropped the session's id from the rows that matter."""
    if kind == "result" and "is_error" in row:
        return True
    if kind in ("assistant", "user") and items(mapping(row.get("message")).get("content")):
        return True
    return "session_id" in row and (kind in _CLAUDE_TYPES or "uuid" in row)


def _of_subagent(told: list[Told], subagent: object) -> list[Told]:
    if subagent:
        return [each.but(by_subagent=True) for each in told]
    return told


def _call(tool: object, arguments: object) -> Told:
    named = mapping(arguments)
    for key in _TELLING:
        if text(named.get(key)):
            return Told(Act.CALLS, f"{text(tool)}: {named[key]}")
    if not arguments:
        return Told(Act.CALLS, text(tool))
    shown = text(arguments) or json.dumps(arguments, ensure_ascii=False)
    return Told(Act.CALLS, f"{text(tool)}: {shown}")


def _result(content: object, failed: object = False) -> Told:
    """`content` is a text, or a list of blocks with one each."""
    blocks = [text(mapping(block).get("text")) for block in items(content)]
    words = text(content) or "\n".join(blocks)
    if failed:
        return Told(Act.GETS, f"failed: {words}".removesuffix(": "))
    return Told(Act.GETS, words)


def _claude_code(kind: str, row: Row) -> list[Told]:
    if kind == "result":
        return _claude_result(row)
    if row.get("subtype") == "api_retry":
        return [Told(Act.NOTE, f"it tries a request again: {text(row.get('error'))}")]
    if mapping(row.get("rate_limit_info")).get("status") == "rejected":
        return [Told(Act.ERROR, "the usage limit is reached")]
    told = []
    for block in map(mapping, items(mapping(row.get("message")).get("content"))):
        if block.get("type") == "text" and kind == "assistant":
            told.append(Told(Act.ERROR if row.get("error") else Act.SAYS, text(block.get("text"))))
        elif block.get("type") == "tool_use":
            told.append(_call(block.get("name"), block.get("input")))
        elif block.get("type") == "tool_result":
            told.append(_result(block.get("content"), block.get("is_error")))
    return told


def _claude_result(row: Row) -> list[Told]:
    subtype = text(row.get("subtype"))
    if not row.get("is_error") and not subtype.startswith("error"):
        return [Told(Act.CONCLUDES, text(row.get("result")))]
    errors = "\n".join(map(text, items(row.get("errors"))))
    return [Told(Act.ERROR, text(row.get("result")) or errors or subtype or "it gave no cause")]


def _codex(kind: str, row: Row) -> list[Told]:
    if kind == "turn.failed":
        return [Told(Act.ERROR, text(mapping(row.get("error")).get("message")))]
    item = mapping(row.get("item"))
    what, failed = item.get("type"), item.get("status") in ("failed", "declined")
    if kind == "item.started" and what == "command_execution":
        return [_call("shell", item)]
    if kind == "item.started" and what in ("mcp_tool_call", "collab_tool_call"):
        return [_call(item.get("tool"), item.get("arguments") or item.get("prompt"))]
    if kind != "item.completed":
        return []
    if what == "agent_message":
        return [Told(Act.SAYS, text(item.get("text")))]
    if what == "error":  # a warning: the turn goes on
        return [Told(Act.NOTE, text(item.get("message")))]
    if what == "web_search":
        return [_call(what, item)]
    if what == "file_change":
        paths = [text(mapping(change).get("path")) for change in items(item.get("changes"))]
        return [_call("edit", ", ".join(paths)), _result("", failed)]
    answer = mapping(item.get("result")).get("content") or mapping(item.get("error")).get("message")
    return [_result(item.get("aggregated_output") or answer, failed)]


def _gemini(kind: str, row: Row) -> list[Told] | None:
    error = text(mapping(row.get("error")).get("message"))
    if kind == "message" and row.get("role") == "assistant":
        return [Told(Act.SAYS, text(row.get("content")), is_fragment=bool(row.get("delta")))]
    if kind == "tool_use" and "tool_name" in row:
        return [_call(row["tool_name"], row.get("parameters"))]
    if kind == "tool_result" and "tool_id" in row:
        return [_result(error or row.get("output"), row.get("status") == "error")]
    if kind == "result" and "stats" in row:
        return [Told(Act.ERROR, error)]
    if (kind == "init" and "session_id" in row) or (kind == "message" and "role" in row):
        return []
    return None


def _copilot(kind: str, data: Row) -> list[Told]:
    if kind == "assistant.message":
        return [Told(Act.SAYS, text(data.get("content")))]
    if kind == "tool.execution_start":
        return [_call(data.get("toolName"), data.get("arguments"))]
    if kind == "tool.execution_complete":
        error = mapping(data.get("error")).get("message")
        failed = data.get("success") is False or mapping(data.get("shellExecution")).get("exitCode")
        return [_result(error or mapping(data.get("result")).get("content"), failed)]
    if kind == "session.error":
        return [Told(Act.ERROR, text(data.get("message")))]
    if kind == "session.warning":
        return [Told(Act.NOTE, text(data.get("message")))]
    return []


def _opencode(kind: str, part: Row, error: Row) -> list[Told]:
    if kind == "text":
        return [Told(Act.SAYS, text(part.get("text")))]
    if kind == "error":
        message = text(mapping(error.get("data")).get("message"))
        return [Told(Act.ERROR, message or text(error.get("name")))]
    if kind != "tool_use":
        return []
    state = mapping(part.get("state"))
    failed = state.get("status") == "error" or mapping(state.get("metadata")).get("exit")
    answer = _result(state.get("error") or state.get("output"), failed)
    return [_call(part.get("tool"), state.get("input")), answer]
