"""What passes between an adapter and the rest, in no agent's own words."""

from __future__ import annotations

from loopstate.agents.readings import TurnEnd
from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.model.terms import AgentName
from loopstate.model.word import Word
from loopstate.system.clock import Clock


class Moment(Word):
    PROMPT = "prompt"
    TOOL = "tool"  # is about to be used
    STOP = "stop"  # the model has said its last words, but another hook may make it go on
    END = "end"  # of the turn or the session, for good


class HookEvent(Record):
    agent: AgentName
    moment: Moment
    session: str  # for a subagent, that of the session which started it
    cwd: str
    name: str = ""  # the agent's own word for the moment
    turn: str = ""  # its id, which a message shares if it is fed into a turn under way
    transcript: str = ""
    from_subagent: bool = False
    subagent: str = ""  # its id, which is also that of its background task
    prompt: str = ""
    last_typed_at: float | None = None  # by a person in this session, where the agent notes that
    finished_task: str | None = None  # the prompt only says that this background task is over
    edits: list[str] = []  # paths, which may be relative to `cwd`
    unhooked_command: str = ""  # a shell line, where the agent keeps git from running its hooks
    command_folder: str = ""  # where that runs, from `cwd`
    only_schedules: bool = False  # the tool does no work, but arranges a later prompt
    running_tasks: list[str] = []  # in the background
    end: TurnEnd | None = None
    closes_session: bool = False


class HookAnswer(Record):
    denial: str = ""
    ends_turn: bool = False  # the agent must not try something else
    for_agent: str = ""
    for_person: str = ""
    call_log: str = ""  # where an agent that keeps no transcript is to write its model calls


class HookReply(Record):
    """A hook's exit code and output.

    A denial, or a word for the person, also goes to standard error.
    """

    code: int = 0
    out: dict[str, object] = {}


class Launch(Record):
    """A run of an `agent:` loop."""

    prompt: str
    title: str
    session: str  # a new id, for an agent that takes one
    folder: str = ""  # in which it starts
    has_worktree: bool = False
    shell_commands: list[str] = []  # the starts of those that it may run unasked
    model: str = ""
    mcp_server: list[str] = []  # its command, if that extra is installed
    git_folders: list[str] = []  # what a commit in its worktree writes to


class Permit(Record):
    """What a launch needs besides its command line."""

    variables: dict[str, str] = {}
    withheld: list[str] = []  # of our own variables
    files: dict[str, str] = {}  # for a worktree, by their paths from the launch's folder


class HookCall(Record):
    """What the hook's own arguments and environment say."""

    clock: Clock
    root: str | None = None
    loop: str | None = None
    lease: int | None = None  # `run` or a script has asked the gate already


def why_failed(error: Exception) -> str:
    if isinstance(error, LoopstateError | OSError):
        return str(error)
    return f"the hook failed: {error!r}"
