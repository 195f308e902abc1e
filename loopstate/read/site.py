"""Find the loop files and git's directories, without the cost of starting git."""

from __future__ import annotations

import os

from loopstate.model.errors import LoopstateError
from loopstate.model.names import (
    BUDGET_FILE,
    HOOKED_RUN_PREFIX,
    LOG_FILE,
    PATTERNS,
    POLICY_FILE,
    STATE_FILE,
    WORKTREE_FILE_PREFIX,
)
from loopstate.model.site import Site
from loopstate.read.cache import digest
from loopstate.system import refs
from loopstate.system.files import read_bytes, real_path

_OWN_STATE_FILES = {pattern.state_file for pattern in PATTERNS.values()} - {STATE_FILE}


def find_site(root: str | None = None, cwd: str | None = None, own_worktree: bool = False) -> Site:
    """Find the loop files, git's directories and the ledger's folder.

    With `own_worktree`, the caller's own files as they stand, and not those that govern.
    """
    governing = os.environ.get("LOOPSTATE_ROOT")  # a command that `run` started obeys its files
    if root is None and governing and not own_worktree:
        return seen_from(find_site(governing), cwd or os.getcwd())
    start = real_path(root or cwd or os.getcwd())
    if not os.path.isdir(start) or root == "":
        raise LoopstateError(f"{root or start} is not a folder. Give --root the folder of LOOP.md.")
    top = _top(start)
    if top is None:
        here = start if root else _nearest(_upward(start, None)) or start
        return Site(here, here, f"{here}/.loopstate")
    git_dir = _common_dir(top)
    main_top = _main_worktree(top, git_dir)
    if root:
        base, found = top, start
    else:
        base, found = _search(start, top, top if own_worktree else main_top)
    prefix = _below(base, found)
    state_dir = f"{git_dir}/loopstate"
    if prefix:
        state_dir += f"-{digest(prefix)[:12]}"
    here = _joined(top, prefix)
    site = Site(found, here, state_dir, top, git_dir, prefix, main_top, as_written=own_worktree)
    lease = os.environ.get("LOOPSTATE_LEASE", "")
    if lease.isdecimal() and not own_worktree:
        site.tried = os.fsdecode(read_bytes(site.try_file(lease)) or b"")
    return site


def _search(start: str, top: str, main_top: str | None) -> tuple[str, str]:
    """Find a worktree, and the folder of loop files in it. The main worktree is looked at first."""
    if main_top:
        found = _nearest(_upward(_joined(main_top, _below(top, start)), main_top))
        if found:
            return main_top, found
    found = _nearest(_upward(start, top))
    if found:
        return top, found
    return main_top or top, main_top or top


def _below(top: str, folder: str) -> str:
    """Spell a folder's path from the top.

    A top that is a drive's root, such as `D:/`, has its slash already.
    """
    return folder.removeprefix(top).lstrip("/")


def _joined(top: str, prefix: str) -> str:
    if not prefix:
        return top
    return f"{top.rstrip('/')}/{prefix}"


def seen_from(site: Site, cwd: str) -> Site:
    """Return the same governing files, for work in whichever of their worktrees holds `cwd`."""
    top = _top(real_path(cwd))
    if not top or _common_dir(top) != site.git_dir:
        return site
    return site.but(top=top, here=site.folder_in(top))


def other_worktrees(site: Site) -> list[str]:
    """List the worktrees that git knows of, but for the root's and our own copy of main."""
    found = [site.main_top] if site.main_top else []
    listed = f"{site.git_dir}/worktrees"
    for name in os.listdir(listed) if os.path.isdir(listed) else ():
        try:
            found.append(os.path.dirname(_pointer(f"{listed}/{name}/gitdir")))
        except OSError:  # it is being made or removed
            continue
    return [top for top in found if top not in (site.root_top, site.main_copy)]


def is_another_repository(root: str, folder: str) -> bool:
    """Say whether the folder is in a git repository, and that is not the root's."""
    top = _top(real_path(folder))
    return top is not None and _common_dir(top) != find_site(root).git_dir


def _top(start: str) -> str | None:
    for folder in _upward(start, None):
        if os.path.isfile(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git"):
            return folder
    return None


def _upward(folder: str, top: str | None) -> list[str]:
    folders = [folder]
    while folder not in (top, os.path.dirname(folder)):
        folder = os.path.dirname(folder)
        folders.append(folder)
    return folders


def holds_loop_files(folder: str) -> bool:
    names = _folded_names(folder)
    return _is_a_set(names) or _may_be_part_of_a_set(names)


def hooked_run_files(site: Site) -> list[str]:
    """List the files of the hooked runs that are under way, one for each."""
    return [f"{site.state_dir}/{name}" for name in _beside_the_ledger(site, HOOKED_RUN_PREFIX)]


def worktree_count(site: Site) -> int:
    return len(_beside_the_ledger(site, WORKTREE_FILE_PREFIX))


def _beside_the_ledger(site: Site, prefix: str) -> list[str]:
    return [name for name in _folded_names(site.state_dir) if name.startswith(prefix)]


def _nearest(folders: list[str]) -> str | None:
    """Find the first folder with a set of loop files.

    A lone file may be part of a set further up.
    """
    part = None
    for folder in folders:
        names = _folded_names(folder)
        if _is_a_set(names):
            return folder
        is_better = part is None or os.path.exists(f"{folder}/{POLICY_FILE}")
        if _may_be_part_of_a_set(names) and is_better:
            part = folder
    return part


def _folded_names(folder: str) -> set[str]:
    try:
        return {name.lower() for name in os.listdir(folder)}
    except OSError:
        return set()


def _is_a_set(names: set[str]) -> bool:
    has_policy_and_state = POLICY_FILE.lower() in names and STATE_FILE.lower() in names
    return has_policy_and_state or LOG_FILE in names or BUDGET_FILE in names


def _may_be_part_of_a_set(names: set[str]) -> bool:
    return not names.isdisjoint((POLICY_FILE.lower(), STATE_FILE.lower(), *_OWN_STATE_FILES))


def _pointer(path: str, prefix: str = "") -> str:
    with open(path, "rb") as file:
        target = os.fsdecode(file.read()).strip().removeprefix(prefix)
    return real_path(os.path.join(os.path.dirname(path), target))


def own_git_dir(top: str) -> str:
    if os.path.isdir(f"{top}/.git"):
        return f"{top}/.git"
    return _pointer(f"{top}/.git", "gitdir: ")


def _common_dir(top: str) -> str:
    own = own_git_dir(top)
    if not os.path.isdir(own):
        raise LoopstateError(
            f"{top}/.git points to {own}, which is gone. Run `git worktree repair`."
        )
    if os.path.exists(f"{own}/commondir"):
        return _pointer(f"{own}/commondir")
    return own


def _main_worktree(top: str, git_dir: str) -> str | None:
    """Find the main worktree.

    Give None for a bare repository, and from a submodule's linked worktree.
    """
    if own_git_dir(top) == git_dir and not refs.is_bare(git_dir):
        return top
    if os.path.basename(git_dir) == ".git" and not refs.is_bare(git_dir):
        return os.path.dirname(git_dir)
    return None
