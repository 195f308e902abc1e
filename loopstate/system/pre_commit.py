"""The unstaged edits that pre-commit sets aside while its hooks run.

It takes them out of the checkout, and keeps them as a patch in its own folder. A claim, a pause or
a cap that was typed but not yet committed must hold in those seconds too.
"""

from __future__ import annotations

import os
import time

from loopstate.system import files

_LONGEST_COMMIT = 6 * 3600  # seconds; it never deletes a patch, so most are older


def is_used_in(worktree: str, git_dir: str) -> bool:
    if os.path.exists(f"{worktree}/.pre-commit-config.yaml"):
        return True
    return b"pre_commit" in (files.read_bytes(f"{git_dir}/hooks/pre-commit") or b"")


def live_patch(worktree: str) -> str | None:
    """The patch of a pre-commit that is running there. Its name is `patchTIME-PID`."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    home = os.environ.get("PRE_COMMIT_HOME") or f"{cache}/pre-commit"
    if not os.path.isdir(home):
        return None
    oldest = f"patch{int(time.time()) - _LONGEST_COMMIT}"
    for name in os.listdir(home):
        pid = name.rpartition("-")[2]
        if name.startswith("patch") and name > oldest and pid.isdecimal() and _lives(int(pid)):
            from loopstate.system import processes

            if processes.is_working_in(int(pid), worktree):
                return f"{home}/{name}"
    return None


def _lives(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def patched(data: bytes, path: str, patch: str) -> bytes:
    """A file as it was before the patch was taken out. `path` is from the worktree's top."""
    import tempfile

    from loopstate.system.git import git

    with tempfile.TemporaryDirectory() as folder:
        copy = f"{folder}/{path}"
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        files.overwrite(copy, data)
        outside_git = {"GIT_CEILING_DIRECTORIES": os.path.dirname(folder)}
        options = ("--whitespace=nowarn", "--ignore-whitespace", f"--include={path}")
        # It fails, and changes nothing, if the edit is still in the file or already back.
        git(folder, "apply", *options, patch, check=False, env=outside_git)
        return files.read_bytes(copy) or b""
