"""Answer a tool's hook: stop a hooked run that must stop, and judge a loop's edit."""

from __future__ import annotations

import os

from loopstate.agents.events import HookAnswer, HookCall, HookEvent
from loopstate.agents.memory import Memory
from loopstate.model.errors import LoopstateError
from loopstate.read.site import seen_from
from loopstate.repository.files import Repository

_SHOWN = 20


def answer(event: HookEvent, call: HookCall, memory: Memory) -> HookAnswer:
    if memory.is_empty or call.lease is not None:
        return _judge(event, call, memory, call.loop, call.lease)
    with memory.lock():
        answered = _in_a_session(event, call, memory)
    if answered.ends_turn:  # with the lock free, which the client's last hooks will need
        from loopstate.agents import hooked_limits

        hooked_limits.stop_headless_client(memory.run_file)
    return answered


def _in_a_session(event: HookEvent, call: HookCall, memory: Memory) -> HookAnswer:
    from loopstate.agents import hooked_limits, hooked_run

    hooked = hooked_run.load(memory.run_file)
    if not hooked:
        return _outside_a_hooked_run(event, call, memory)
    if hooked.person_speaks and not event.from_subagent:
        return HookAnswer()
    if not event.from_subagent:
        hooked.stopped_at = None
    why = hooked_limits.why_stop(Repository(memory.site, call.clock), hooked)
    hooked_run.save(memory.run_file, hooked)
    if why:
        return HookAnswer(denial=f"{hooked.loop} must stop now: {why}", ends_turn=True)
    return _judge(event, call, memory, hooked.loop, hooked.lease)


def _outside_a_hooked_run(event: HookEvent, call: HookCall, memory: Memory) -> HookAnswer:
    """Answer for a session with no run under way.

    Until a person speaks, work that follows a loop's logged run is still that loop's.
    """
    session = memory.session()
    if session.only_schedules and not event.only_schedules:
        return HookAnswer(denial=f"{session.loop} is not to run now. Only schedule it.")
    judged = _judge(event, call, memory, call.loop or session.loop, None)
    if judged.denial or not session.loop or event.only_schedules:
        return judged
    from loopstate.agents import hooked_start

    repo = Repository(memory.site, call.clock)
    granted = hooked_start.begin(event, repo, memory, session, goes_on=True)
    if not granted.lease:
        return HookAnswer(denial=hooked_start.refusal_text(granted.decision), ends_turn=True)
    return HookAnswer(call_log=memory.call_log)


def _judge(
    event: HookEvent, call: HookCall, memory: Memory, loop: str | None, lease: int | None
) -> HookAnswer:
    if not loop:
        return HookAnswer()
    if event.unhooked_command:
        return _judge_command(event, call, memory, loop, lease)
    if not event.edits:
        return HookAnswer()
    from loopstate.guard import disk_changes, verdict

    by_worktree: dict[str | None, list[str]] = {}
    for edit in event.edits:
        path = os.path.join(event.cwd, os.path.expanduser(edit))
        by_worktree.setdefault(seen_from(memory.site, os.path.dirname(path)).top, []).append(path)
    lines = []
    for paths in by_worktree.values():
        site = seen_from(memory.site, os.path.dirname(paths[0]))
        change = disk_changes.of_paths(site, paths)
        change.branches = disk_changes.current_branch(site)
        judgement = verdict.judge(Repository(site, call.clock), loop, lease, change)
        for violation in judgement.violations:
            lines.append(f"{loop} may not edit this: {violation.message}")
    return HookAnswer(denial="\n".join(lines))


def _judge_command(
    event: HookEvent, call: HookCall, memory: Memory, loop: str, lease: int | None
) -> HookAnswer:
    from loopstate.agents import git_commands
    from loopstate.guard import verdict

    if not git_commands.may_commit_or_push(event.unhooked_command):
        return HookAnswer()
    site = seen_from(memory.site, os.path.join(event.cwd, event.command_folder))
    repo = Repository(site, call.clock)
    try:
        change = git_commands.change_of(repo, event.unhooked_command)
    except LoopstateError as error:
        return HookAnswer(denial=str(error))
    violations = verdict.judge(repo, loop, lease, change).violations
    lines = [f"{loop} may not make this change: {violation.message}" for violation in violations]
    return HookAnswer(denial="\n".join(lines[:_SHOWN]))
