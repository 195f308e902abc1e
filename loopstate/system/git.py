"""The one door to the git command line."""

from __future__ import annotations

import io
import os
import re
import subprocess

from loopstate.model.errors import LoopstateError
from loopstate.model.policy import Policy
from loopstate.model.wording import redact
from loopstate.system.debug import trace

OLDEST_VERSION = (2, 36)
_INHERITED = (
    # A git hook has these, and they would point our commands at the hook's own repository.
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    # These change what our arguments mean.
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
)
# `git replace` and grafts show other commits than are stored, and than a push would send.
_AS_STORED = ("-c", "core.useReplaceRefs=false")
_NO_GRAFTS = {"GIT_GRAFT_FILE": ""}
_FATAL, _BAD_USAGE = 128, 129  # git's exit codes
_UNATTENDED = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
NETWORK_TIMEOUT = 120  # seconds, for a fetch or a push of a branch

Completed = subprocess.CompletedProcess[bytes]


def open_git(folder: str, *args: str, env: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Start git without a terminal, so that it fails instead of prompting."""
    trace("git", *args, f"(in {folder})")
    environment = {key: value for key, value in os.environ.items() if key not in _INHERITED}
    return subprocess.Popen(
        ["git", "-C", folder, *_AS_STORED, *args],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment | _UNATTENDED | _NO_GRAFTS | (env or {}),
        start_new_session=True,
    )


def git(
    folder: str,
    *args: str,
    input: bytes = b"",
    check: bool = True,
    timeout: float | None = None,
    env: dict[str, str] | None = None,
) -> Completed:
    """Run git, and return its result.

    Even without `check`, a git that cannot work here is an error, and never an empty answer.
    """
    with open_git(folder, *args, env=env) as process:
        try:
            out, err = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            from loopstate.system.side_command import kill_group

            kill_group(process.pid)
            out, err = b"", f"no answer within {timeout:g} s".encode()
    result = subprocess.CompletedProcess(args, process.returncode, out, err)
    if result.returncode == _FATAL and b"safe.directory" in err:
        raise LoopstateError(f"git refuses another user's repository: {complaint(result)}")
    if result.returncode == _BAD_USAGE or (result.returncode and b"not a git command" in err):
        _require_recent_git(folder)
    if check and result.returncode:
        raise LoopstateError(f"git failed: {complaint(result)}")
    return result


def _require_recent_git(folder: str) -> None:
    version = git_text(folder, "version").removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        raise LoopstateError(f"loopstate needs git {oldest} or later, not {version}. Upgrade git.")


def git_text(folder: str, *args: str, check: bool = True) -> str:
    return os.fsdecode(git(folder, *args, check=check).stdout).strip()


def complaint(result: Completed) -> str:
    words = (result.stderr + result.stdout).decode(errors="replace").split()
    return redact(" ".join(words))[:600]


def commit_of(folder: str, revision: str) -> str:
    """Find the commit that a name stands for, or give ""."""
    options = ("-q", "--verify", "--end-of-options")
    return git_text(folder, "rev-parse", *options, f"{revision}^{{commit}}", check=False)


def is_ancestor(folder: str, older: str, newer: str) -> bool:
    return git(folder, "merge-base", "--is-ancestor", older, newer, check=False).returncode == 0


def file_at(
    folder: str, revision: str, path: str, env: dict[str, str] | None = None
) -> bytes | None:
    """Read a file in a commit or, with the revision "", in the index. Links are followed."""
    return file_and_others_at(folder, revision, path, [], env)[path]


def file_and_others_at(
    folder: str, revision: str, path: str, others: list[str], env: dict[str, str] | None = None
) -> dict[str, bytes | None]:
    """Read a file as `file_at` does, with as many of the others as the same process can read."""
    asked = [path]
    if "\n" not in "".join([path, *others]):  # git takes one name to a line
        asked += others
    request = os.fsencode("".join(f"{revision}:./{each}\n" for each in asked))
    reply = git(
        folder, "cat-file", "--batch", "--follow-symlinks", input=request, check=False, env=env
    )
    if not reply.stdout and b"promisor remote" in reply.stderr:  # it exists, but not in this clone
        raise LoopstateError(f"this partial clone cannot fetch {path}: {complaint(reply)}")
    found: dict[str, bytes | None] = {path: None}
    answers = io.BytesIO(reply.stdout)
    for each in asked:
        # `ID KIND SIZE`, or `TROUBLE SIZE` for a bad link, and then the content; or `NAME missing`.
        header = answers.readline().split()
        if not header:
            break
        content = None
        if header[-1].isdigit():
            content = answers.read(int(header[-1]))
            if not answers.readline():  # git has stopped in the middle of it
                break
        found[each] = content if header[-2:-1] == [b"blob"] else None
    return found


def settings(folder: str, name: str, kind: str) -> list[str]:
    """List the values that git's config has for a name.

    The last one counts. `kind` is git's --type.
    """
    listed = git(folder, "config", "-z", f"--type={kind}", "--get-all", name, check=False)
    return os.fsdecode(listed.stdout).split("\0")[:-1]


def identity(folder: str) -> tuple[str, ...]:
    """Return the options that give a commit an author, where the user has set none."""
    if git(folder, "var", "GIT_COMMITTER_IDENT", check=False).returncode == 0:
        return ()
    return ("-c", "user.name=loopstate", "-c", "user.email=loopstate@localhost")


def has_remote(folder: str, policy: Policy) -> bool:
    """Say whether LOOP.md gives a remote, or the clone has the usual one."""
    return "remote" in policy.places or is_a_remotes_name(folder, policy.remote)


def is_a_remotes_name(folder: str, remote: str) -> bool:
    """Say whether the clone has a remote of this name. LOOP.md may give a URL instead."""
    return remote in git_text(folder, "remote").split()
