"""The service as systemd and launchd know it."""

from __future__ import annotations

import os
import plistlib
import subprocess

from loopstate.machine import folders
from loopstate.model.errors import LoopstateError
from loopstate.model.wording import one_line
from loopstate.setup.schedulers import systemd
from loopstate.system import files
from loopstate.system.polling import tries
from loopstate.system.startup import ON_MACOS

_RESTART_AFTER = 10  # seconds
_TIME_TO_STOP = 60  # for it to stop its runs, and log them
_SYSTEMD_UNIT = """\
# Written by `loopstate service add`.
[Unit]
Description=loopstate: starts the listed repositories' loops

[Service]
{variables}
ExecStart={start}
Restart=always
RestartSec={restart_after}
# loopstate stops its runs itself, and logs why.
KillMode=mixed
TimeoutStopSec={time_to_stop}

[Install]
WantedBy=default.target
"""


class Systemd:
    name = "systemd"
    _UNIT = "loopstate.service"

    @property
    def path(self) -> str:
        return f"{folders.config_home()}/systemd/user/{self._UNIT}"

    def content(self, command: list[str], variables: dict[str, str]) -> bytes:
        settings = [systemd.quoted(f"{name}={value}") for name, value in variables.items()]
        unit = _SYSTEMD_UNIT.format(
            variables="\n".join(f"Environment={each}" for each in settings),
            start=systemd.command_line(command),
            restart_after=_RESTART_AFTER,
            time_to_stop=_TIME_TO_STOP,
        )
        return os.fsencode(unit)

    def is_active(self) -> bool:
        return not _failure("systemctl", "--user", "is-active", self._UNIT)

    def reload(self) -> None:
        _require("systemctl", "--user", "daemon-reload")

    def start(self) -> None:
        _require("systemctl", "--user", "enable", self._UNIT)
        _require("systemctl", "--user", "restart", self._UNIT)

    def stop(self) -> None:
        _require("systemctl", "--user", "disable", "--now", self._UNIT)


class Launchd:
    name = "launchd"
    _LABEL = "loopstate.service"

    @property
    def path(self) -> str:
        return os.path.expanduser(f"~/Library/LaunchAgents/{self._LABEL}.plist")

    @property
    def _domain(self) -> str:
        return f"gui/{files.user_id()}"  # in which the login Keychain can be reached

    def content(self, command: list[str], variables: dict[str, str]) -> bytes:
        job = {
            "Label": self._LABEL,
            "ProgramArguments": command,
            "EnvironmentVariables": variables,
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": _RESTART_AFTER,
            "ExitTimeOut": _TIME_TO_STOP,
        }
        return plistlib.dumps(job)

    def is_active(self) -> bool:
        return not _failure("launchctl", "print", f"{self._domain}/{self._LABEL}")

    def reload(self) -> None:
        """Do nothing: launchd reads the file only as it starts the service."""

    def start(self) -> None:
        _failure("launchctl", "bootout", f"{self._domain}/{self._LABEL}")
        bootstrap = ("launchctl", "bootstrap", self._domain, self.path)
        # It refuses for as long as the one before is on its way out.
        if all(_failure(*bootstrap) for _ in tries(_RESTART_AFTER, pause=0.5)):
            _require(*bootstrap)

    def stop(self) -> None:
        if self.is_active():
            _require("launchctl", "bootout", f"{self._domain}/{self._LABEL}")


def of_this_system() -> Systemd | Launchd:
    return Launchd() if ON_MACOS else Systemd()


def _failure(*command: str) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=2 * _TIME_TO_STOP
        )
    except OSError as error:
        return error.strerror or "it did not start"
    except subprocess.TimeoutExpired:
        return "it gave no answer"
    if not done.returncode:
        return ""
    return one_line(os.fsdecode(done.stderr)) or f"it exited with {done.returncode}"


def _require(*command: str) -> None:
    failure = _failure(*command)
    if failure:
        raise LoopstateError(f"`{' '.join(command)}` failed: {failure.rstrip('.')}")
