"""The hook events and the transcript of a session, in each agent's own form."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loopstate.model.clock import iso

Row = dict[str, Any]

ID = "0a1b2c3d-session"
PROMPT = "[loop: ci-sweeper] Look at main's CI."
_TOOL_OUTPUT = 'src/auth/login.ts:12: const token = await refresh("session");\n' * 100


@dataclass
class Agent:
    name: str
    prompt: str  # the names of its events
    tool: str
    endings: list[str]
    model_call: Callable[[str, str], Row]  # a row of its transcript, from an id and a time

    def event(self, name: str, root: Path, prompt: str = PROMPT) -> str:
        path = f"{root}/src/auth/login.ts"
        if self.name == "copilot":
            return json.dumps(
                {"sessionId": ID, "cwd": str(root), **_of_copilot(name, prompt, path)}
            )
        event: Row = {"hook_event_name": name, "session_id": ID, "cwd": str(root)}
        event["transcript_path"] = str(self.transcript)
        if name == self.prompt:
            event["prompt"] = prompt
        if name == self.tool:
            event["tool_name"], event["tool_input"] = _edit(self.name, path)
        return json.dumps(event)

    @property
    def transcript(self) -> Path:
        """Copilot's events do not name it, so all agents' lie where Copilot keeps its own."""
        return Path(os.environ["COPILOT_HOME"], "session-state", ID, "events.jsonl")

    def rows(self, size: int, seconds_from_now: float) -> bytes:
        """About `size` bytes of model calls, each with a tool's output."""
        at = iso(time.time() + seconds_from_now)
        output = json.dumps({"type": "tool", "timestamp": at, "content": _TOOL_OUTPUT})
        lines = []
        for number in range(size // len(output)):
            lines += [json.dumps(self.model_call(f"{at}-{number}", at)), output]
        return "".join(f"{line}\n" for line in lines).encode()


def _edit(agent: str, path: str) -> tuple[str, Row]:
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"
    return {
        "claude-code": ("Edit", {"file_path": path}),
        "codex": ("apply_patch", {"command": patch}),
        "gemini": ("replace", {"file_path": path}),
        "opencode": ("edit", {"filePath": path}),
    }[agent]


def _of_copilot(event: str, prompt: str, path: str) -> Row:
    return {
        "userPromptSubmitted": {"prompt": prompt},
        "preToolUse": {"toolName": "edit", "toolArgs": {"path": path}},
        "agentStop": {"stopReason": "end_turn"},
        "sessionEnd": {"reason": "complete"},
    }[event]


def _claude_call(id: str, at: str) -> Row:
    usage = {"input_tokens": 20, "output_tokens": 10, "cache_read_input_tokens": 9000}
    message = {"id": id, "model": "claude-sonnet-4-5", "usage": usage}
    return {"type": "assistant", "timestamp": at, "message": message}


def _codex_call(id: str, at: str) -> Row:
    usage = {"input_tokens": 9020, "output_tokens": 10, "cached_input_tokens": 9000}
    payload = {"response_id": id, "model": "gpt-5", "usage": usage}
    return {"type": "token_usage_record", "timestamp": at, "payload": payload}


def _gemini_call(id: str, at: str) -> Row:
    tokens = {"total": 9030, "input": 9020, "cached": 9000}
    return {"id": id, "timestamp": at, "model": "gemini-2.5-pro", "tokens": tokens}


def _copilot_call(id: str, at: str) -> Row:
    usage = {"model": "gpt-5", "inputTokens": 9020, "outputTokens": 10, "cacheReadTokens": 9000}
    return {"type": "session.usage_record", "id": id, "timestamp": at, "data": {"usage": usage}}


def _opencode_call(id: str, at: str) -> Row:
    tokens = {"input": 20, "output": 10, "cache": {"read": 9000}}
    return {"type": "step-finish", "id": id, "tokens": tokens, "cost": 0.001}


AGENTS = [
    Agent(
        "claude-code",
        "UserPromptSubmit",
        "PreToolUse",
        ["Stop", "StopFailure", "SessionEnd"],
        _claude_call,
    ),
    Agent(
        "codex", "UserPromptSubmit", "PreToolUse", ["Stop", "Interrupt", "SessionEnd"], _codex_call
    ),
    Agent("gemini", "BeforeAgent", "BeforeTool", ["AfterAgent", "SessionEnd"], _gemini_call),
    Agent(
        "copilot", "userPromptSubmitted", "preToolUse", ["agentStop", "sessionEnd"], _copilot_call
    ),
    Agent(
        "opencode",
        "chat.message",
        "tool.execute.before",
        ["session.idle", "session.error", "dispose"],
        _opencode_call,
    ),
]
