"""A user's command whose only answer is whether it worked."""

from __future__ import annotations

import subprocess

from loopstate.system.process_groups import kill_group


def failure_of(line: str | list[str], cwd: str, seconds: float, input: bytes = b"") -> str:
    """Run it, and say how it failed, if it did. Its own words may be secret, and are left out."""
    try:
        process = subprocess.Popen(
            line,
            shell=isinstance(line, str),
            cwd=cwd,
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
