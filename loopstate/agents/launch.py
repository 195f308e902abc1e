"""The command of a loop that names an `agent` and a `prompt`."""

from __future__ import annotations

import os
import shutil
import sys
import uuid
from functools import partial
from importlib.util import find_spec

from loopstate.agents import variables
from loopstate.agents.adapter import adapter_for, hook_path
from loopstate.agents.events import Launch, Permit
from loopstate.agents.run_rules import full_briefing
from loopstate.model import allow
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.site import Site
from loopstate.model.terms import AgentName, Mode
from loopstate.model.worktree import NO_COMMIT, Worktree
from loopstate.read.site import own_git_dir
from loopstate.repository.files import Repository
from loopstate.system.files import make_folder, read_bytes, splice
from loopstate.system.git import commit_of, git, git_text

LONGEST_PROMPT = 100_000  # bytes: Linux takes no argument of over 128 KiB


def prompt_of(repo: Repository, loop: Loop) -> str:
    """Give a loop's prompt. A file is read from main, as all policy is, unless this is a try."""
    if not loop.prompt:
        raise LoopstateError(f"{loop.id} has an `agent`, but no `prompt` ({loop.place('agent')})")
    data = loop.prompt.encode()
    if loop.prompt_file:
        data = repo.reader.instructions.read(loop.prompt_file) or b""
    if len(data) > LONGEST_PROMPT:
        raise LoopstateError(f"{loop.id}'s prompt has over {LONGEST_PROMPT:,} bytes; shorten it")
    prompt = data.decode("utf-8-sig", "replace").replace("\0", "").strip()
    if not prompt:
        where = "in the working files" if repo.site.tried else "on the main branch"
        raise LoopstateError(
            f"{loop.id}'s prompt, {loop.prompt_file}, is empty or is not {where} "
            f"({loop.place('prompt')})"
        )
    return prompt


def require_program(agent: AgentName) -> None:
    program = adapter_for(agent).PROGRAM
    if not shutil.which(program):
        raise LoopstateError(f"`{program}` is not on the PATH; install it, and sign in")


def obstacles(repo: Repository, loop: Loop) -> list[str]:
    """List why an `agent:` loop could not start now."""
    assert loop.agent
    found = []
    for step in (partial(require_program, loop.agent), partial(prompt_of, repo, loop)):
        try:
            step()
        except LoopstateError as error:
            found.append(str(error))
    if loop.worktree and not (repo.site.top and commit_of(repo.site.top, "HEAD")):
        found.append(NO_COMMIT)
    return found


def launch_for(repo: Repository, loop: Loop, lease: Lease, tree: Worktree | None) -> Launch:
    acts = lease.mode == Mode.ACT
    launch = Launch(
        prompt=prompt_of(repo, loop),
        title=f"{loop.id}-{lease.number}",
        session=str(uuid.uuid4()),
        folder=repo.site.folder_in(tree.path) if tree else repo.site.root,
        has_worktree=bool(tree),
        shell_commands=allow.starts_for(repo.policy, loop, acts),
        model=loop.model or repo.policy.model or "",
    )
    if find_spec("mcp"):
        launch.mcp_server = [sys.executable, "-P", "-m", "loopstate", "mcp"]
    if tree and acts:
        shared = [f"{repo.site.git_dir}/{name}" for name in ("objects", "refs", "logs")]
        launch.git_folders = [own_git_dir(tree.path), *filter(os.path.isdir, shared)]
    launch.prompt += f"\n\n{full_briefing(repo, loop, lease, launch.shell_commands)}"
    return launch


def settle_in(repo: Repository, loop: Loop, launch: Launch, tree: Worktree | None) -> Permit:
    """Put the agent's hooks and rules in a run's worktree, and say which variables it gets."""
    assert loop.agent
    if tree:
        _add_hooks(repo.site, loop.agent, tree)
    permit = adapter_for(loop.agent).permit(launch)
    if tree:
        for name, content in permit.files.items():
            _write_unseen(tree, f"{launch.folder}/{name}", content.encode())
    return permit.but(withheld=variables.withheld(repo.policy, loop))


def _add_hooks(site: Site, agent: AgentName, tree: Worktree) -> None:
    """Add the agent's hooks to a run's worktree, since main may lack them."""
    adapter = adapter_for(agent)
    path = hook_path(agent, tree.path, site.folder_in(tree.path))
    before = read_bytes(path)
    try:
        after = adapter.with_hooks(before)
    except ValueError as error:
        raise LoopstateError(f"main's {adapter.HOOK_FILE} is damaged ({error})") from None
    if after != before:
        _write_unseen(tree, path, after)


def _write_unseen(tree: Worktree, path: str, content: bytes) -> None:
    """Write a file that git does not take for the run's work."""
    folder, name = os.path.split(path)
    make_folder(folder, inside=tree.path)
    splice(path, lambda _: content)
    hidden = path
    if not git_text(tree.path, "ls-files", "--", path):
        hidden = f"{folder}/.gitignore"
        splice(hidden, lambda old: (old or b"") + f"\n/.gitignore\n/{name}\n".encode())
    git(tree.path, "update-index", "--skip-worktree", "--", hidden, check=False)
