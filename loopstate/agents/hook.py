"""Answer an agent's hook: gate a hooked run, guard what it does, and finish it when it is over.

A session is a loop's if LOOPSTATE_LOOP says so, or from a loop's prompt until a person's next turn.
All else is a person's, and passes, even if we fail.
"""

from __future__ import annotations

import os

from loopstate.agents.events import HookAnswer, HookCall, HookEvent, Moment, why_failed
from loopstate.agents.memory import LEFT_TASK, Memory
from loopstate.model.errors import LoopstateError, NeedsWsl
from loopstate.model.site import Site
from loopstate.read.site import find_site, holds_loop_files
from loopstate.system.startup import ON_WINDOWS


def answer(event: HookEvent, call: HookCall) -> HookAnswer:
    memory = None
    try:
        memory = Memory(_site(event, call.root), event.session)
        return _answer(event, call, memory)
    except Exception as error:
        can_be_denied = event.moment in (Moment.PROMPT, Moment.TOOL)
        if can_be_denied and _may_be_a_loops(event, call, memory):
            return HookAnswer(denial=why_failed(error))
        return HookAnswer(for_person=why_failed(error))


def _answer(event: HookEvent, call: HookCall, memory: Memory) -> HookAnswer:
    if ON_WINDOWS and call.loop:
        raise NeedsWsl(f"The loop {call.loop}")
    task = event.subagent or event.finished_task
    left_by = task and memory.owner(LEFT_TASK, task)
    if left_by and event.moment in (Moment.PROMPT, Moment.TOOL):
        why = f"this task is {left_by}'s, whose run ended with its session"
        return HookAnswer(denial=why, ends_turn=True)
    if event.moment == Moment.TOOL:
        if memory.is_empty and not (call.loop and (event.edits or event.unhooked_command)):
            return HookAnswer()
        from loopstate.agents import tool_calls

        return tool_calls.answer(event, call, memory)
    if event.from_subagent:
        return HookAnswer()
    if event.moment == Moment.PROMPT:
        is_nowhere = not memory.site.top and not holds_loop_files(memory.site.root)
        if is_nowhere and not _may_be_a_loops(event, call, None):
            return HookAnswer()
        from loopstate.agents import hooked_start

        return hooked_start.answer(event, call, memory)
    if ON_WINDOWS:  # no hooked run has begun there
        return HookAnswer()
    if not memory.is_empty or (event.running_tasks and holds_loop_files(memory.site.root)):
        from loopstate.agents import hooked_end

        hooked_end.hear(event, call.clock, memory)
    return HookAnswer()


def _may_be_a_loops(event: HookEvent, call: HookCall, memory: Memory | None) -> bool:
    if call.loop or event.prompt.startswith(("[loop:", "/loop")):
        return True
    if "[loop:" in event.prompt:
        from loopstate.agents.wrappers import wrapped_text

        return "[loop:" in (wrapped_text(event.prompt) or "")
    if event.moment != Moment.TOOL or not memory:
        return False
    try:
        return os.path.exists(memory.run_file) or bool(memory.session().loop)
    except (LoopstateError, OSError, ValueError):
        return False


def _site(event: HookEvent, root: str | None) -> Site:
    start = None
    if os.path.isdir(event.cwd):
        start = event.cwd
    site = find_site(root, start)
    if root or holds_loop_files(site.root):
        return site
    # The agent has left the repository, but it was started in it, or edits a file in it.
    folder = os.environ.get("CLAUDE_PROJECT_DIR", event.cwd)
    if event.edits:
        folder = os.path.dirname(os.path.abspath(os.path.join(event.cwd, event.edits[0])))
    while not os.path.isdir(folder):
        folder = os.path.dirname(os.path.abspath(folder))
    return find_site(None, folder)
