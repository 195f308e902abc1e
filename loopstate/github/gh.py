"""The one door to GitHub's command line."""

from __future__ import annotations

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from loopstate.model.wording import one_line, redact
from loopstate.system.debug import trace

# These would colour the JSON, add a trace to the errors, or name another repository.
_UNWANTED = ("CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG", "GH_REPO")
_UNATTENDED = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_NEEDS_LOGIN = 4  # gh's exit code
AT_ONCE = 4  # requests
RATE_LIMITED = "GitHub's rate limit is reached"


class NoAnswer(Exception):
    """A call of gh that gave no answer.

    Its message is in our own words, so it may be stored. `said` is for the terminal alone.
    """

    def __init__(self, why: str, said: str = "") -> None:
        super().__init__(why)
        self.said = said
        status = re.search(r"HTTP (\d{3})\b", said)
        self.status = int(status[1]) if status and why != RATE_LIMITED else 0


@contextmanager
def known_shape() -> Iterator[None]:
    """Take a reply that cannot be read for no answer."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError):
        raise NoAnswer("its reply has an unknown shape") from None


class Gh:
    """Calls that share one time limit."""

    def __init__(self, folder: str, seconds: float) -> None:
        self.folder = folder
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    @property
    def time_left(self) -> float:
        return max(0.01, self._deadline - time.monotonic())

    def api(self, host: str, path: str, method: str = "GET", body: object = None) -> Any:
        if body is None:
            return self.json("api", "--hostname", host, path)
        options = ("--hostname", host, "--method", method, "--input", "-")
        return self.json("api", *options, path, stdin=json.dumps(body))

    def json(self, *args: str, stdin: str = "") -> Any:
        result = self._run(args, stdin)
        if result.returncode:
            raise NoAnswer(_cause(result), one_line(redact(result.stderr), 200))
        try:
            return json.loads(result.stdout)
        except ValueError:
            raise NoAnswer("its reply is not JSON") from None

    def has_login(self, host: str) -> bool:
        """Say whether gh is logged in to a host. This reads its settings, and asks no server."""
        return bool(self._run(("config", "get", "--host", host, "user")).stdout.strip())

    def _run(self, args: tuple[str, ...], stdin: str = "") -> subprocess.CompletedProcess[str]:
        trace("gh", *args)
        environment = {name: text for name, text in os.environ.items() if name not in _UNWANTED}
        try:
            return subprocess.run(
                ["gh", *args],
                cwd=self.folder,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=self.time_left,
                env=environment | _UNATTENDED,
            )
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"no answer within {self._seconds} s") from None
        except FileNotFoundError:
            raise NoAnswer("it is not installed") from None
        except (OSError, ValueError) as error:
            raise NoAnswer("it did not start", str(error)) from None


def _cause(result: subprocess.CompletedProcess[str]) -> str:
    said = result.stderr.lower()
    if "rate limit" in said or "http 429" in said:
        return RATE_LIMITED
    if result.returncode == _NEEDS_LOGIN or "http 401" in said:
        return "it is not logged in; run `gh auth login`, or set GH_TOKEN"
    if re.search(r"http 40[34]|not accessible|could not resolve to a repository", said):
        return "its token may not read this repository's workflow runs, pull requests or checks"
    status = re.search(r"http (\d{3})\b", said)
    if status:
        return f"GitHub answered with HTTP {status[1]}"
    return f"it exited with {result.returncode}"


def real_ssh_host(alias: str, seconds: float) -> str:
    """Return the host that an alias in ssh's settings stands for. `ssh -G` connects to nothing."""
    try:
        settings = subprocess.run(
            ["ssh", "-G", "--", alias],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return alias
    found = re.search(r"(?m)^hostname (\S+)", settings)
    return found[1] if found else alias
