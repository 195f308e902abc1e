"""The adapter for OpenCode.

Its hook is a plugin of ours, which calls `hook opencode` and logs the model calls.
"""

from __future__ import annotations

import json
import os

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
    TurnEnd,
    classes,
    count,
    dollars,
    mapping,
    text,
)
from loopstate.model.terms import AgentName
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from loopstate.agents.readings import Row

PROGRAM = "opencode"
HOOK_FILE = ".opencode/plugins/loopstate.js"
HOOKS_AT_TOP = False
SETTINGS: tuple[str, ...] = (
    ".opencode/plugin/",
    ".opencode/plugins/",
    "opencode.json",
    "opencode.jsonc",
)
SESSION_VARIABLE = "LOOPSTATE_OPENCODE_SESSION"  # the plugin sets it
MARKS_TURN_END = False
TELLS_OF_INTERRUPTS = True
TRANSCRIPT_LAG = 0.0
CAN_END_TURN = True
HEADLESS_WORDS: tuple[str, ...] = ()
TRUST_STEP = ""

_MOMENTS = {
    "chat.message": Moment.PROMPT,
    "tool.execute.before": Moment.TOOL,
    "session.idle": Moment.STOP,
    "session.error": Moment.END,
    "dispose": Moment.END,
}
_EDITORS = ("write", "edit", "multiedit")
_USUAL_PROVIDERS = ("anthropic", "openai", "google", "openrouter")
_OTHER_KEYS = {
    "google": ("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
    "google-vertex": ("GOOGLE_APPLICATION_CREDENTIALS",),
    "amazon-bedrock": ("AWS_*",),
}
_DENIALS = ("The user has specified a rule", "The user rejected permission")


def read_event(raw: Row) -> HookEvent | None:
    event = command_hooks.event_of(AgentName.OPENCODE, raw, _MOMENTS)
    if not event:
        return None
    if event.prompt.startswith('"') and event.prompt.endswith('"'):  # `run` quotes its argument
        event.prompt = event.prompt[1:-1].replace('\\"', '"')
    arguments = mapping(raw.get("tool_input"))
    event.edits = command_hooks.patched_files(text(arguments.get("patchText")))
    if raw.get("tool_name") in _EDITORS and arguments.get("filePath"):
        event.edits = [text(arguments["filePath"])]
    if event.name == "session.error":
        event.end = _failed(mapping(raw.get("error")))
    return event


def reply(event: HookEvent, answer: HookAnswer) -> HookReply:
    out: dict[str, object] = {key: value for key, value in vars(answer).items() if value}
    if answer.denial:
        return HookReply(2, out)
    return HookReply(out=out)


def with_hooks(content: bytes | None) -> bytes:
    """Give the plugin's source.

    The file is ours alone, so one that the user has changed stays as it is.
    """
    from pathlib import Path

    return content or Path(__file__).with_name("opencode_plugin.js").read_bytes()


def command(launch: Launch) -> list[str]:
    """Build its command line.

    With a title given, it makes no request for one, whose tokens it would not show.
    """
    line = [PROGRAM, "run", "--format", "json", "--title", launch.title]
    if launch.model:
        line.append(f"--model={launch.model}")
    return [*line, "--", launch.prompt]


def permit(launch: Launch) -> Permit:
    """Confine its shell, in which it would run anything. The last rule that matches holds."""
    rules = {"*": "deny"} | {f"{start} *": "allow" for start in launch.shell_commands}
    return Permit(variables={"OPENCODE_PERMISSION": json.dumps({"bash": rules})})


def own_secrets(model: str) -> list[str]:
    """List the keys of the provider that `model` starts with, or else of the usual ones."""
    provider = model.partition("/")[0]
    names = ["OPENCODE_*"]
    for each in [provider] if provider else _USUAL_PROVIDERS:
        names.append(f"{each.upper().replace('-', '_')}_API_KEY")
        names += _OTHER_KEYS.get(each, ())
    return names


def read_output(row: Row) -> Iterator[Reading]:
    if not row.get("sessionID"):
        return
    part = mapping(row.get("part"))
    yield SessionSeen(session=text(row["sessionID"]))
    yield HiddenSpend()  # subagents and titles are left out
    state = mapping(part.get("state"))
    if part.get("tool") == "bash" and text(state.get("error")).startswith(_DENIALS):
        line = text(mapping(state.get("input")).get("command"))
        yield CommandDenied(id=text(part.get("id")), line=line)
    if row.get("type") == "step_finish":
        yield _call(part)
    if row.get("type") == "step_finish" and part.get("reason") == "stop":
        yield TurnEnd()
        yield Activity(is_at_work=False)
    if row.get("type") == "step_start":
        yield Activity()
    if row.get("type") == "error":
        yield _failed(mapping(row.get("error")))


def _call(part: Row) -> ModelCall:
    used = mapping(part.get("tokens"))
    cache = mapping(used.get("cache"))
    output = count(used.get("output")) + count(used.get("reasoning"))
    tokens = classes(used.get("input"), output, cache.get("write"), cache.get("read"))
    model = text(part.get("model"))  # which our plugin adds
    return ModelCall(None, text(part.get("id")), model, tokens, dollars(part.get("cost")))


def _failed(error: Row) -> TurnEnd:
    from loopstate.agents import faults

    if error.get("name") == "MessageAbortedError":
        return TurnEnd(interrupted=True)
    data = mapping(error.get("data"))
    words = f"{text(error.get('name'))} {text(data.get('message'))}"
    return TurnEnd(fault=faults.of_error(words, count(data.get("statusCode"))))


def transcripts(session: str, named: str, since: float) -> list[str]:
    if os.path.exists(named):
        return [named]
    return []


def read_transcript(row: Row) -> Iterator[Reading]:
    if row.get("type") == "step-finish":
        yield _call(row)
    elif row.get("type") == "hidden":
        yield HiddenSpend()


def narrate(row: Row) -> list[Told] | None:
    kind = text(row.get("type"))
    if "sessionID" not in row or not kind:
        return None
    part, error = mapping(row.get("part")), mapping(row.get("error"))
    if kind == "text":
        return [Told(Act.SAYS, text(part.get("text")))]
    if kind == "error":
        message = text(mapping(error.get("data")).get("message"))
        return [Told(Act.ERROR, message or text(error.get("name")))]
    if kind != "tool_use":
        return []
    state = mapping(part.get("state"))
    failed = state.get("status") == "error" or mapping(state.get("metadata")).get("exit")
    answer = tool_result(state.get("error") or state.get("output"), failed)
    return [tool_call(part.get("tool"), state.get("input")), answer]
