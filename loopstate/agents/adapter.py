"""What loopstate needs to know about an agent."""

from __future__ import annotations

from functools import cache

from loopstate.model.terms import AgentName
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Protocol

    from loopstate.agents.events import HookAnswer, HookEvent, HookReply, Launch, Permit
    from loopstate.agents.narration import Told
    from loopstate.agents.readings import Reading, Row

    class Adapter(Protocol):
        PROGRAM: str
        HOOK_FILE: str  # from the folder in which it starts
        HOOKS_AT_TOP: bool  # it looks for that file at the top of the worktree instead
        # The paths that say which hooks it runs or what it may do, which no loop may change. A
        # slash ends a folder's name. `read/agent_settings.py` needs them as plain literals.
        SETTINGS: tuple[str, ...]
        SESSION_VARIABLE: str  # gives the agent's shell its session's id, if any does
        MARKS_TURN_END: bool  # its transcript shows that no hook has made a turn go on
        TELLS_OF_INTERRUPTS: bool  # by a hook, or in its transcript
        TRANSCRIPT_LAG: float  # seconds after a tool's hook starts, until its request is there
        CAN_END_TURN: bool  # a tool's hook can, and not only deny the tool
        HEADLESS_WORDS: tuple[str, ...]  # an argument that means that no person will speak
        TRUST_STEP: str  # what a person must do before it runs a project's hooks

        def read_event(self, raw: Row) -> HookEvent | None:
            """Read a hook's input. Return None for an event that is of no interest."""

        def reply(self, event: HookEvent, answer: HookAnswer) -> HookReply: ...

        def with_hooks(self, content: bytes | None) -> bytes:
            """Add our hooks to HOOK_FILE's content. Raise ValueError if it is damaged."""

        def command(self, launch: Launch) -> list[str]: ...

        def permit(self, launch: Launch) -> Permit: ...

        def own_secrets(self, model: str) -> list[str]:
            """List its provider's secret variables. A name may end with a star."""

        def read_output(self, row: Row) -> Iterator[Reading]:
            """Read a line of a command's output. It may be another agent's, or nobody's."""

        def narrate(self, row: Row) -> list[Told] | None:
            """Put a line of its output into words. Most tell nothing; another agent's give None."""

        def transcripts(self, session: str, named: str, since: float) -> list[str]:
            """List the session's own files, then its subagents'.

            A hook may have `named` the first.
            """

        def read_transcript(self, row: Row) -> Iterator[Reading]: ...


def adapter_for(agent: AgentName) -> Adapter:
    module = f"loopstate.agents.adapters.{agent.replace('-', '_')}"
    adapter: Adapter = __import__(module, fromlist=["PROGRAM"])
    return adapter


def hook_path(agent: AgentName, top: str | None, folder: str) -> str:
    """Say where an agent finds its hooks if it starts in this folder of a worktree."""
    adapter = adapter_for(agent)
    if top and adapter.HOOKS_AT_TOP:
        folder = top
    return f"{folder}/{adapter.HOOK_FILE}"


@cache
def all_adapters() -> dict[AgentName, Adapter]:
    return {agent: adapter_for(agent) for agent in AgentName}
