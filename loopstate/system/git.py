"""The one door to the git command line."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess

from loopstate.model.errors import LoopstateError
from loopstate.model.wording import redact

# A git hook inherits these, and they would point our commands at the hook's own repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


def open_git(folder: str, *args: str, env: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Start git without a terminal, so that it fails instead of prompting."""
    environment = {key: value for key, value in os.environ.items() if key not in _INHERITED}
    environment |= {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    pipe = subprocess.PIPE
    return subprocess.Popen(
        ["git", "-C", folder, *args],
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env=environment | (env or {}),
        start_new_session=True,
    )


def git(
    folder: str,
    *args: str,
    input: bytes = b"",
    check: bool = True,
    timeout: float | None = None,
    env: dict[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    with open_git(folder, *args, env=env) as process:
        try:
            out, err = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            out, err = b"", f"no answer within {timeout:g} s".encode()
    result = subprocess.CompletedProcess(args, process.returncode, out, err)
    if check and result.returncode:
        raise LoopstateError(f"git failed: {complaint(result)}")
    return result


def git_text(folder: str, *args: str, check: bool = True) -> str:
    return os.fsdecode(git(folder, *args, check=check).stdout).strip()


def complaint(result: subprocess.CompletedProcess[bytes]) -> str:
    return redact(" ".join((result.stderr + result.stdout).decode(errors="replace").split()))[:600]
