"""Where the machine's own files are."""

from __future__ import annotations

import os


def config_home() -> str:
    return _home("XDG_CONFIG_HOME", "~/.config")


def state_home() -> str:
    return _home("XDG_STATE_HOME", "~/.local/state")


def settings_file() -> str:
    return f"{config_home()}/loopstate/machine.yaml"


def state() -> str:
    return f"{state_home()}/loopstate"


def made_state() -> str:
    os.makedirs(state(), mode=0o700, exist_ok=True)
    return state()


def _home(variable: str, default: str) -> str:
    given = os.environ.get(variable, "")
    return given if os.path.isabs(given) else os.path.expanduser(default)
