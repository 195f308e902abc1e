"""Claude Code's hook events: gate a loop's tick, guard its edits, and finish when it stops.

A session belongs to a loop if LOOPSTATE_LOOP says so, or from a prompt that starts a tick until
the turn ends. All other prompts and edits are a person's, and pass.
"""

from __future__ import annotations

import contextlib
import os
import re

from loopstate.guard import disk_changes, verdict
from loopstate.model.errors import LeaseLost
from loopstate.model.names import loop_id
from loopstate.model.policy import Policy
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

_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")


def handle(
    event: dict[str, Any], root: str | None, clock: Clock, loop: str | None, lease: int | None
) -> str | None:
    """Why the event must be denied, or None."""
    cwd = str(event.get("cwd") or os.getcwd())
    site = find_site(root, cwd if os.path.isdir(cwd) else None)
    tool = event.get("tool_input") if event.get("tool_name") in _EDITORS else None
    file = tool and os.path.join(cwd, tool.get("file_path") or tool["notebook_path"])
    if file and not root and not holds_loop_files(site.root):  # the agent has left the repository
        folder = os.path.dirname(file)
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        site = find_site(None, folder)
    path = f"{site.state_dir}/session-{digest(str(event.get('session_id')))}"
    session: Session = codec.loads(data) if (data := read_bytes(path)) else Session()
    name = event.get("hook_event_name")
    if name == "PreToolUse" and file and (loop := loop or session.loop):
        site = seen_from(site, os.path.dirname(file))
        change = disk_changes.of_paths(site, [file]).but(branches=disk_changes.current_branch(site))
        found = verdict.judge(
            Repository(site, clock), loop, lease or session.lease, change
        ).violations
        return (
            "\n".join(f"{loop} may not edit this: {violation.message}" for violation in found)
            or None
        )
    if name not in ("UserPromptSubmit", "Stop"):
        return None
    try:
        _end_tick(site, clock, session)
        return (
            _start_tick(site, clock, session, str(event.get("prompt")), loop, lease)
            if name != "Stop"
            else None
        )
    finally:
        splice(path, lambda _: codec.dumps(session).encode() if session != Session() else None)


def _end_tick(site: Site, clock: Clock, session: Session) -> None:
    loop, lease, session.loop, session.lease = session.loop, session.lease, None, None
    if loop and lease:
        from loopstate.gate import holding

        with contextlib.suppress(LeaseLost):  # the agent has finished the run itself
            holding.finish(
                Repository(site, clock),
                loop,
                lease,
                holding.result_from_caller(None, None, None, {}),
                by_driver=True,
            )


def _start_tick(
    site: Site, clock: Clock, session: Session, prompt: str, loop: str | None, lease: int | None
) -> str | None:
    prompt = prompt.strip()
    # What `/loop` repeats is its text without the interval, however that was worded.
    repeats = (id for text, id in session.prompts.items() if prompt and _repeats(text, prompt))
    loop = loop or next(repeats, None)
    if not (loop or prompt.startswith(("/", "[loop"))):
        return None
    from loopstate.decide import leases, pauses
    from loopstate.decide.situation import Request
    from loopstate.gate import admission
    from loopstate.model.claims import Claim

    repo = Repository(site, clock)
    if not (loop := loop or _named(prompt, repo.policy)):
        return None
    if lease is not None:  # `run` or a script has asked the gate already
        known = repo.sound_loop(loop)
        pause = views.look(
            repo, lambda t: leases.require_valid(t, known.id, lease) and pauses.refusal(t, known)
        )
        return f"{known.id}: {pause.message}" if pause else None
    decision = admission.check(repo, Request(Claim(loop), driver=Driver.HOOK))
    if prompt.startswith("/loop"):
        session.prompts[prompt.removeprefix("/loop")] = decision.loop
    if not decision:
        return (
            f"{decision.decision.upper()} {decision.loop} ({decision.reason}): {decision.message}"
        )
    session.loop, session.lease = decision.loop, decision.lease
    return None


def _repeats(command: str, prompt: str) -> bool:
    interval = r"(?i)\s*(?:(?:every )?(?:[\d.]+ ?)?(?:[smhd]|sec|min|hour|day)\w*)?\s*"
    return prompt in command and re.fullmatch(interval, command.replace(prompt, "", 1)) is not None


def _named(prompt: str, policy: Policy) -> str | None:
    """The loop in `[loop: NAME] …`, in `/NAME`, or the first that a `/loop …` prompt names."""
    if tag := re.match(r"(?:/loop\s+\S*\s*)?\[loop:([^\]]+)\]", prompt):
        return tag[1].strip()
    command, *text = prompt.split()
    if command != "/loop":
        named = policy.resolve(command)
        return named if command.startswith("/") and named in policy.loops else None
    words = f"-{loop_id(' '.join(text))}-"
    spellings = {id: id for id in policy.loops} | policy.aliases
    found = [
        (words.index(f"-{name}-"), id) for name, id in spellings.items() if f"-{name}-" in words
    ]
    return min(found)[1] if found else None
