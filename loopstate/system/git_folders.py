"""Work on a repository through git's own folder, whether or not its checkout still exists."""

from __future__ import annotations

import os
import shutil
import tempfile

from loopstate.system.git import NO_HOOKS, Completed, git

# Refs come before objects, so that a commit made meanwhile leaves no ref without its objects.
_COPIED = ("HEAD", "config", "packed-refs", "refs", "reftable", "shallow", "hooks", "info")
_NEVER_REWRITTEN = ("objects", "lfs/objects")


def git_in(
    git_dir: str, *args: str, input: bytes = b"", check: bool = True, timeout: float | None = None
) -> Completed:
    # Without --work-tree, git dies if `core.worktree` names a folder that is gone.
    place = (f"--git-dir={git_dir}", f"--work-tree={git_dir}")
    return git(git_dir, *place, *NO_HOOKS, *args, input=input, check=check, timeout=timeout)


def lines_in(git_dir: str, *args: str, given: list[str] | None = None) -> list[str]:
    """Run git, and return the lines of its output. `given` are the lines of its standard input."""
    request = "".join(f"{line}\n" for line in given or []).encode()
    return os.fsdecode(git_in(git_dir, *args, input=request).stdout).splitlines()


def commit_in(git_dir: str, revision: str) -> str:
    """Find the commit that a name stands for, or give ""."""
    found = git_in(git_dir, "rev-parse", "-q", "--verify", f"{revision}^{{commit}}", check=False)
    return found.stdout.decode().strip()


def is_git_dir(folder: str) -> bool:
    return os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects")


def copy(source: str, target: str) -> None:
    """Copy a repository's history, remotes, settings and hooks, with no checkout yet."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target)) as scratch:
        draft = f"{scratch}/copy"
        os.mkdir(draft)
        for name in _COPIED:
            if os.path.isdir(f"{source}/{name}"):
                shutil.copytree(f"{source}/{name}", f"{draft}/{name}", symlinks=True)
            elif os.path.isfile(f"{source}/{name}"):
                shutil.copy(f"{source}/{name}", f"{draft}/{name}")
        for name in _NEVER_REWRITTEN:
            share_files(f"{source}/{name}", f"{draft}/{name}")
        forget_checkout(draft)
        os.rename(draft, target)


def forget_checkout(git_dir: str) -> None:
    config = f"{git_dir}/config"
    git_in(git_dir, "config", "--file", config, "--unset", "core.worktree", check=False)


def share_files(source: str, target: str) -> None:
    """Give `target` the files that it lacks. They are linked where the file system allows it."""
    if os.path.isdir(source):
        shutil.copytree(source, target, copy_function=_link, dirs_exist_ok=True)


def _link(source: str, target: str) -> None:
    if os.path.exists(target):
        return
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
