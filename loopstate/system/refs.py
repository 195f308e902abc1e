"""Where branches point, read from git's own files: starting git would cost a fifth of a decision.

A repository that keeps its refs in a reftable has no such files, and there git is asked.
"""

from __future__ import annotations

import os
import time

from loopstate.model.errors import LoopstateError
from loopstate.system.files import changed_at, read_bytes

_SYMBOLIC = "ref: "
_HEAD_FOLLOWS = 0.1  # seconds after the index, at the latest
_OPERATIONS = {  # by the file that git keeps while one is under way
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or revert",
    "BISECT_START": "a bisect",
}
# All that `merge --squash` and `cherry-pick -n` leave. It stays if their change is then discarded.
_PREPARED_MESSAGES = ("SQUASH_MSG", "MERGE_MSG")


def checked_out_branch(git_dir: str) -> str | None:
    """Name the branch of this git directory's worktree, or give None if its HEAD is detached."""
    ref = symbolic_target(git_dir, "HEAD")
    return ref and ref.removeprefix("refs/heads/")


def operation_in(git_dir: str) -> str:
    """Name the merge, rebase or the like that a worktree has under way, or give ""."""
    for name, operation in _OPERATIONS.items():
        if os.path.exists(f"{git_dir}/{name}"):
            return operation
    is_prepared = any(os.path.exists(f"{git_dir}/{name}") for name in _PREPARED_MESSAGES)
    if is_prepared and _ask_git(git_dir, "diff-index", "--cached", "--name-only", "HEAD"):
        return "a merge or cherry-pick"
    return ""


def head_of(git_dir: str, common_dir: str) -> str | None:
    """Find the commit that a worktree has checked out."""
    branch = checked_out_branch(git_dir)
    if branch:
        return commit_at(common_dir, f"refs/heads/{branch}")
    return commit_at(git_dir, "HEAD")


def await_head(git_dir: str) -> None:
    """Give git the moment that it needs, after writing the index, to write HEAD or MERGE_HEAD."""
    indexed = changed_at(f"{git_dir}/index") / 1e9
    time.sleep(min(_HEAD_FOLLOWS, max(0, indexed + _HEAD_FOLLOWS - time.time())))


def is_leaving(git_dir: str, branch: str, paths: list[str]) -> bool:
    """Say whether these files, which have just been read, may be those of another branch.

    A checkout writes the files under the index's lock, then the index, and HEAD last.
    """
    written = max(map(changed_at, paths), default=0)
    locked = changed_at(f"{git_dir}/index.lock")
    if 0 < locked <= written:
        return True
    indexed = locked or changed_at(f"{git_dir}/index")
    if changed_at(f"{git_dir}/HEAD") <= written <= indexed:
        await_head(git_dir)
    return checked_out_branch(git_dir) != branch


def symbolic_target(git_dir: str, ref: str) -> str | None:
    if has_reftable(git_dir) or os.path.islink(f"{git_dir}/{ref}"):  # core.preferSymlinkRefs
        return _ask_git(git_dir, "symbolic-ref", "-q", ref)
    text = _loose(git_dir, ref)
    if text.startswith(_SYMBOLIC):
        return text.removeprefix(_SYMBOLIC)
    return None


def commit_at(git_dir: str, ref: str) -> str | None:
    """Find the commit that a ref points to. `ref` is a full name, such as refs/heads/main."""
    text = _loose(git_dir, ref)
    if has_reftable(git_dir) or text.startswith(_SYMBOLIC):
        return _ask_git(git_dir, "rev-parse", "-q", "--verify", ref)
    if text:
        return text
    packed = read_bytes(f"{git_dir}/packed-refs") or b""
    before, found, _ = packed.partition(b" " + os.fsencode(ref) + b"\n")
    if not found:
        return None
    return before.rpartition(b"\n")[2].decode()


def setting(git_dir: str, section: str, key: str) -> str | None:
    """Read a value in the clone's own config. git is started only if the file has that section."""
    if f"[{section}]".encode() not in (read_bytes(f"{git_dir}/config") or b"").lower():
        return None
    return _ask_git(git_dir, "config", "--local", "--get", f"{section}.{key}")


def is_bare(git_dir: str) -> bool:
    """Say whether a repository is bare.

    git moves that setting to `config.worktree` once any worktree has settings of its own.
    """
    for name in ("config", "config.worktree"):
        if b"bare = true" in (read_bytes(f"{git_dir}/{name}") or b""):
            return True
    return False


def has_reftable(git_dir: str) -> bool:
    return os.path.isdir(f"{git_dir}/reftable")


def _loose(git_dir: str, ref: str) -> str:
    path = f"{git_dir}/{ref}"
    if not os.path.isfile(path):
        return ""
    return os.fsdecode(read_bytes(path) or b"").strip()


def _ask_git(git_dir: str, *args: str) -> str | None:
    from loopstate.system.git import complaint, git

    result = git(git_dir, f"--git-dir={git_dir}", *args, check=False)
    if result.returncode not in (0, 1):  # 1 says that there is no such ref or setting
        raise LoopstateError(f"git cannot read {git_dir}: {complaint(result)}")
    return os.fsdecode(result.stdout).strip() or None
