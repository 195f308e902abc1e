"""Claude Code's hook events: gate a loop's tick, guard its edits, and finish when it stops.

A session belongs to a loop if LOOPSTATE_LOOP says so, or from a prompt that starts a tick until
the turn ends. All other prompts and edits are a person's, and pass.
"""

from __future__ import annotations

import contextlib
import os
from enum import StrEnum

from loopstate.guard import disk_changes, verdict
from loopstate.model.errors import LeaseLost
from loopstate.model.session import Session
from loopstate.model.site import Site
from loopstate.model.terms import Driver
from loopstate.read.cache import digest
from loopstate.read.site import find_site, holds_loop_files, seen_from
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.store import codec
from loopstate.system.clock import Clock
from loopstate.system.files import read_bytes, splice
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")


class HookEvent(StrEnum):
    BEFORE_TOOL = "PreToolUse"
    PROMPT = "UserPromptSubmit"
    STOP = "Stop"


def handle(
    event: dict[str, Any], root: str | None, clock: Clock, loop: str | None, lease: int | None
) -> str | None:
    """Why the event must be denied, or None."""
    cwd = str(event.get("cwd") or os.getcwd())
    file = _edited_file(event, cwd)
    site = _site(root, cwd, file)
    session_file = f"{site.state_dir}/session-{digest(str(event.get('session_id')))}"
    session = _load(session_file)
    kind = event.get("hook_event_name")

    if kind == HookEvent.BEFORE_TOOL:
        loop = loop or session.loop
        if not file or not loop:
            return None
        return _judge_edit(site, clock, file, loop, lease or session.lease)

    if kind not in (HookEvent.PROMPT, HookEvent.STOP):
        return None
    try:
        # A turn that a person interrupts has no Stop, so the next prompt ends it too.
        _end_tick(site, clock, session)
        if kind == HookEvent.STOP:
            return None
        return _start_tick(site, clock, session, str(event.get("prompt")).strip(), loop, lease)
    finally:
        _save(session_file, session)


def _edited_file(event: dict[str, Any], cwd: str) -> str | None:
    arguments = event.get("tool_input")
    if event.get("tool_name") not in EDITORS or not arguments:
        return None
    return os.path.join(cwd, arguments.get("file_path") or arguments["notebook_path"])


def _site(root: str | None, cwd: str, file: str | None) -> Site:
    start = None
    if os.path.isdir(cwd):
        start = cwd
    site = find_site(root, start)
    if root or not file or holds_loop_files(site.root):
        return site
    # The agent has left the repository, but the file that it edits may still lie in one.
    folder = os.path.dirname(file)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return find_site(None, folder)


def _load(session_file: str) -> Session:
    data = read_bytes(session_file)
    if not data:
        return Session()
    session: Session = codec.loads(data)
    return session


def _save(session_file: str, session: Session) -> None:
    """A session with nothing to remember has no file."""
    data = None
    if session != Session():
        data = codec.dumps(session).encode()
    splice(session_file, lambda _: data)


def _judge_edit(site: Site, clock: Clock, file: str, loop: str, lease: int | None) -> str | None:
    site = seen_from(site, os.path.dirname(file))
    change = disk_changes.of_paths(site, [file])
    change.branches = disk_changes.current_branch(site)
    violations = verdict.judge(Repository(site, clock), loop, lease, change).violations
    if not violations:
        return None
    return "\n".join(f"{loop} may not edit this: {violation.message}" for violation in violations)


def _end_tick(site: Site, clock: Clock, session: Session) -> None:
    loop = session.loop
    lease = session.lease
    session.loop = None
    session.lease = None
    if not loop or not lease:
        return
    from loopstate.gate import holding

    result = holding.result_from_caller(None, None, None, {})
    with contextlib.suppress(LeaseLost):  # the agent has finished the run itself
        holding.finish(Repository(site, clock), loop, lease, result, by_driver=True)


def _start_tick(
    site: Site, clock: Clock, session: Session, prompt: str, loop: str | None, lease: int | None
) -> str | None:
    from loopstate.agents import prompts

    loop = loop or prompts.repeated_loop(prompt, session.prompts)
    if not loop and not prompts.may_name_a_loop(prompt):
        return None
    repo = Repository(site, clock)
    loop = loop or prompts.named_loop(prompt, repo.policy)
    if not loop:
        return None
    if lease is not None:  # `run` or a script has asked the gate already
        return _why_not_go_on(repo, loop, lease)

    from loopstate.decide.situation import Request
    from loopstate.gate import admission
    from loopstate.model.claims import Claim

    decision = admission.check(repo, Request(Claim(loop), driver=Driver.HOOK))
    if prompt.startswith(prompts.LOOP_COMMAND):
        session.prompts[prompt.removeprefix(prompts.LOOP_COMMAND)] = decision.loop
    if not decision:
        word = decision.decision.upper()
        return f"{word} {decision.loop} ({decision.reason}): {decision.message}"
    session.loop = decision.loop
    session.lease = decision.lease
    return None


def _why_not_go_on(repo: Repository, name: str, lease: int) -> str | None:
    from loopstate.decide import leases, pauses

    loop = repo.sound_loop(name)
    situation = views.current(repo)
    leases.require_valid(situation, loop.id, lease)
    pause = pauses.refusal(situation, loop)
    if pause:
        return f"{loop.id}: {pause.message}"
    return None
