"""Find the loop files and git's directories, without the cost of starting git."""

from __future__ import annotations

import os

from loopstate.model.errors import LoopstateError
from loopstate.model.names import BUDGET_FILE, LOG_FILE, PATTERNS, POLICY_FILE, STATE_FILE
from loopstate.model.site import Site
from loopstate.read.cache import digest

_OWN_STATE_FILES = {pattern.state_file for pattern in PATTERNS.values()} - {STATE_FILE}


def find_site(root: str | None = None, cwd: str | None = None, own_worktree: bool = False) -> Site:
    # A command that `run` started obeys its run's files.
    if root is None and not own_worktree and (governing := os.environ.get("LOOPSTATE_ROOT")):
        return seen_from(find_site(governing), cwd or os.getcwd())
    start = os.path.realpath(root if root is not None else cwd or os.getcwd())
    if not os.path.isdir(start) or root == "":
        raise LoopstateError(f"{root or start} is not a folder. Give --root the folder of LOOP.md.")
    top = _top(start)
    if top is None:
        here = start if root else _nearest(_upward(start, None)) or start
        return Site(here, here, f"{here}/.loopstate")
    git_dir = _common_dir(top)
    main = _main_worktree(git_dir) if os.path.isfile(f"{top}/.git") and not own_worktree else top
    if root:
        base, found = top, start
    elif main and (in_main := _nearest(_upward(main + start[len(top) :], main))):
        base, found = main, in_main
    else:
        base, found = top, _nearest(_upward(start, top)) or top
        if main and not holds_loop_files(found):
            base = found = main
    prefix = found[len(base) + 1 :]
    state_dir = f"{git_dir}/loopstate" + (f"-{digest(prefix)[:12]}" if prefix else "")
    return Site(found, top + found[len(base) :], state_dir, top, git_dir, prefix)


def seen_from(site: Site, cwd: str) -> Site:
    """The same governing files, for work in whichever of their worktrees holds `cwd`."""
    top = _top(os.path.realpath(cwd))
    if not top or _common_dir(top) != site.git_dir:
        return site
    return site.but(top=top, here=os.path.join(top, site.prefix).rstrip("/"))


def _top(start: str) -> str | None:
    folders = _upward(start, None)
    return next(
        (f for f in folders if os.path.isfile(f"{f}/.git/HEAD") or os.path.isfile(f"{f}/.git")),
        None,
    )


def holds_loop_files(folder: str) -> bool:
    return _weight(folder) > 0


def _upward(folder: str, top: str | None) -> list[str]:
    parent = os.path.dirname(folder)
    return [folder] if folder in (top, parent) else [folder, *_upward(parent, top)]


def _weight(folder: str) -> int:
    """2 for a set of loop files; 1 for a file that may only be part of a set further up."""
    try:
        names = {name.lower() for name in os.listdir(folder)}
    except OSError:
        return 0
    policy, state = POLICY_FILE.lower() in names, STATE_FILE.lower() in names
    if LOG_FILE in names or BUDGET_FILE in names or (policy and state):
        return 2
    return int(policy or state or not names.isdisjoint(_OWN_STATE_FILES))


def _nearest(folders: list[str]) -> str | None:
    part = None
    for folder in folders:
        weight = _weight(folder)
        if weight == 2:
            return folder
        if weight and (part is None or os.path.exists(f"{folder}/{POLICY_FILE}")):
            part = folder
    return part


def _pointer(path: str, prefix: str = "") -> str:
    with open(path, "rb") as file:
        target = os.fsdecode(file.read()).strip().removeprefix(prefix)
    return os.path.realpath(os.path.join(os.path.dirname(path), target))


def own_git_dir(top: str) -> str:
    return f"{top}/.git" if os.path.isdir(f"{top}/.git") else _pointer(f"{top}/.git", "gitdir: ")


def _common_dir(top: str) -> str:
    own = own_git_dir(top)
    if not os.path.isdir(own):
        raise LoopstateError(
            f"{top}/.git points to {own}, which is gone. Run `git worktree repair`."
        )
    return _pointer(f"{own}/commondir") if os.path.exists(f"{own}/commondir") else own


def _main_worktree(git_dir: str) -> str | None:
    """None for a bare repository or a submodule, where the caller's worktree has to serve."""
    return os.path.dirname(git_dir) if os.path.basename(git_dir) == ".git" else None
