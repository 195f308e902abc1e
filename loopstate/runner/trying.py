"""`run --try`: a person's run of a loop as the working files have it."""

from __future__ import annotations

import contextlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from loopstate.inbox import denied_commands
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.read.tried import RUN_SETTINGS
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.system import files
from loopstate.work import worktrees
from loopstate.work.run_notes import tried_notes


def as_tried(repo: Repository) -> Repository:
    """Read the files again, with the settings of the caller's working files."""
    if not repo.site.top:
        raise LoopstateError("a try needs a worktree, and so a git repository")
    tried = Repository(repo.site.but(tried=repo.site.here), repo.clock)
    repo.warnings[:] = tried.warnings  # the caller shows this list
    tried.warnings = repo.warnings
    return tried


@contextlib.contextmanager
def under_way(repo: Repository, lease: Lease) -> Iterator[None]:
    """Let the try's own calls of loopstate find the same settings."""
    worktrees.delete_folder(tried_notes(repo.site, lease.holder))
    path = repo.site.try_file(lease.number)
    files.replace(path, os.fsencode(repo.site.tried))
    try:
        yield
    finally:
        files.remove(path)


def results(repo: Repository, lease: Lease) -> list[str]:
    """Say where to find what a try has left."""
    folder = Path(tried_notes(repo.site, lease.holder))
    lines = [f"Its notes: {path}" for path in sorted(folder.rglob("*")) if path.is_file()]
    for tree in worktrees.on_record(repo.site):
        if (tree.loop, tree.lease) == (lease.holder, lease.number):
            lines.append(f"Its change: `git -C {shlex.quote(tree.path)} diff {tree.base[:12]}`")
            lines.append(f"Its branch: {tree.branch}")
    return (lines or ["It changed no file."]) + _denials(repo, lease)


def _denials(repo: Repository, lease: Lease) -> list[str]:
    """Name the commands that it was denied, since a try opens no inbox item for them."""
    run = views.look_anyway(repo.fresh(), lambda now: now.ended_run(lease.holder, lease.number))
    if not run or not run.denied:
        return []
    line = denied_commands.allow_line(repo.policy.loop(lease.holder), run.denied)
    return [f"It was denied a command. To let it run that, write `{line}` under {lease.holder}."]


def difference_from_main(repo: Repository, name: str) -> str | None:
    """Say what the working files have for a loop that a real run will not use."""
    if not repo.site.top:
        return None
    tried = Repository(repo.site.but(tried=repo.site.here), repo.clock)
    loop = tried.policy.loops.get(tried.policy.resolve(name))
    if not loop or not tried.reader.instructions.paths:
        return None
    on_main = repo.policy.loops.get(loop.id)
    if not on_main:
        what = f"only this checkout declares {loop.id}, and a run goes by main"
    elif _settings(tried, loop) != _settings(repo, on_main):
        what = f"{loop.id}'s settings in this checkout differ from main's, which a run goes by"
    elif _prompt(tried, loop) != _prompt(repo, loop):
        what = f"{loop.prompt_file} in this checkout differs from main's, which a run is given"
    else:
        return None
    return f"{what}. `loopstate run {loop.id} --try` uses the working files."


def _settings(repo: Repository, loop: Loop) -> list[object]:
    return [loop.but(places={}), *(getattr(repo.policy, key) for key in RUN_SETTINGS)]


def _prompt(repo: Repository, loop: Loop) -> list[bytes]:
    """Read a prompt file's lines without their ends, which a checkout may have changed."""
    data = repo.reader.instructions.read(loop.prompt_file) if loop.prompt_file else None
    return (data or b"").splitlines()
