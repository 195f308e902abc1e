"""The service's environment. It holds secrets, so it is in a file that only the user can read."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
from fnmatch import fnmatchcase

from loopstate.agents.adapter import adapter_for
from loopstate.machine import folders
from loopstate.model.errors import LoopstateError
from loopstate.model.names import NOTIFY_VARIABLE
from loopstate.model.policy import Policy
from loopstate.model.secrets import has_a_secrets_shape, is_secret_name
from loopstate.model.terms import AgentName
from loopstate.system import files

_ALWAYS = (
    *(NOTIFY_VARIABLE, "GH_*", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "LANG", "LC_ALL"),
    *("*_PROXY", "*_proxy", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS", "XDG_CACHE_HOME", "XDG_DATA_HOME"),
)
# What an agent sets for its own shell, from which a person may be running us.
_OF_A_SESSION = r"SESSION_ID|THREAD_ID|ENTRYPOINT|SSE_PORT|SANDBOX|PROJECT_DIR|_CLI$"
_HEADER = "# The service's variables, as NAME=VALUE with a shell's quoting. It picks up edits.\n"


def path() -> str:
    return f"{folders.state()}/service.env"


def agents_of(policy: Policy) -> list[AgentName]:
    return sorted(
        {AgentName(loop.named_agent) for loop in policy.loops.values() if loop.named_agent}
    )


def needed_by(policy: Policy) -> dict[str, str]:
    """Pick out of this shell's variables those that a repository's loops need.

    A provider's settings go with its key, which could otherwise be sent to the wrong address.
    """
    wanted = [*_ALWAYS, *policy.pass_env]
    settings = []
    for loop in policy.loops.values():
        wanted += loop.pass_env
        if loop.named_agent:
            adapter = adapter_for(AgentName(loop.named_agent))
            keys = adapter.own_secrets(loop.model or policy.model or "")
            wanted += keys
            settings += [f"{name.partition('_')[0].upper()}_*" for name in (adapter.PROGRAM, *keys)]
    found = {}
    for name, value in os.environ.items():
        is_secret = is_secret_name(name) or has_a_secrets_shape(value)
        patterns = wanted if is_secret else wanted + settings
        is_wanted = any(fnmatchcase(name, pattern) for pattern in patterns)
        if is_wanted and name.isidentifier() and not re.search(_OF_A_SESSION, name):
            found[name] = value
    return found


def read() -> dict[str, str]:
    text = os.fsdecode(files.read_bytes(path()) or b"").removeprefix("\ufeff")
    words = shlex.shlex(text, posix=True)
    words.whitespace_split = True
    variables = {}
    line = words.lineno
    try:
        for word in words:
            name, equals, value = word.partition("=")
            if word != "export" and not (equals and name.isidentifier() and "\0" not in value):
                raise ValueError
            if equals:
                variables[name] = value
            line = words.lineno
    except ValueError:
        raise LoopstateError(
            f"{path()}:{line}: write NAME=VALUE, with quotes around a value that has spaces"
        ) from None
    return variables


def secret_names() -> list[str]:
    try:
        return [name for name in read() if is_secret_name(name)]
    except LoopstateError:
        return []


def write(variables: dict[str, str]) -> None:
    lines = [f"{name}={shlex.quote(value)}\n" for name, value in sorted(variables.items())]
    descriptor, temporary = tempfile.mkstemp(dir=folders.made_state())  # for the user alone
    with open(descriptor, "wb") as file:
        file.write(os.fsencode(_HEADER + "".join(lines)))
    os.replace(temporary, path())


class Environment:
    """This process's variables, kept in step with the file."""

    def __init__(self) -> None:
        self._read_at = -1
        self._names: set[str] = set()

    def catch_up(self) -> None:
        changed_at = files.changed_at(path())
        if changed_at == self._read_at:
            return
        self._read_at = changed_at
        variables = read()
        for name in self._names - variables.keys() - {"PATH"}:
            os.environ.pop(name, None)
        os.environ.update(variables)
        self._names = set(variables)
