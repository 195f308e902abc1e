"""A user's command whose only answer is whether it worked."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys


def failure_of(
    line: str | list[str],
    cwd: str,
    seconds: float,
    input: bytes = b"",
    env: dict[str, str] | None = None,
) -> str:
    """Run it, and say how it failed, if it did. Its own words may be secret, and are left out."""
    try:
        process = subprocess.Popen(
            line,
            shell=isinstance(line, str),
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return f"did not start: {getattr(error, 'strerror', None) or 'it is no command'}"
    with process:
        try:
            process.communicate(input, timeout=seconds)
        except subprocess.TimeoutExpired:
            kill_group(process.pid)
            return f"did not end within {seconds:g} seconds"
    if process.returncode:
        return f"exited with {process.returncode}"
    return ""


def kill_group(leader: int) -> None:
    if sys.platform == "win32":
        import psutil

        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(leader)
            for process in (*parent.children(recursive=True), parent):
                with contextlib.suppress(psutil.Error):
                    process.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(leader, signal.SIGKILL)
