"""What a row of an agent's JSON stream tells a person. Each adapter narrates in these terms."""

from __future__ import annotations

import json

from loopstate.agents.readings import items, mapping, text
from loopstate.model.record import Record
from loopstate.model.word import Word

# Of a tool's arguments, the first of these says most about a call.
_TELLING = ("command", "cmd", "pattern", "file_path", "filePath", "path", "url", "query", "prompt")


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


def of_subagent(told: list[Told], subagent: object) -> list[Told]:
    if subagent:
        return [each.but(by_subagent=True) for each in told]
    return told


def tool_call(tool: object, arguments: object) -> Told:
    named = mapping(arguments)
    for key in _TELLING:
        if text(named.get(key)):
            return Told(Act.CALLS, f"{text(tool)}: {named[key]}")
    if not arguments:
        return Told(Act.CALLS, text(tool))
    shown = text(arguments) or json.dumps(arguments, ensure_ascii=False)
    return Told(Act.CALLS, f"{text(tool)}: {shown}")


def tool_result(content: object, failed: object = False) -> Told:
    """Return what a tool gave back. `content` is a text, or a list of blocks with one each."""
    blocks = [text(mapping(block).get("text")) for block in items(content)]
    words = text(content) or "\n".join(blocks)
    if failed:
        return Told(Act.GETS, f"failed: {words}".removesuffix(": "))
    return Told(Act.GETS, words)
