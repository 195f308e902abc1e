"""Which of our variables an agent that we start does not get."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

from loopstate.agents.adapter import adapter_for
from loopstate.model.policy import Loop, Policy
from loopstate.model.secrets import has_a_secrets_shape, is_secret_name

_FOR_GH = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


def withheld(policy: Policy, loop: Loop) -> list[str]:
    """List the secret-looking variables, but for its provider's, gh's and those in `pass_env`."""
    assert loop.agent
    providers = adapter_for(loop.agent).own_secrets(loop.model or policy.model or "")
    passed = [*providers, *_FOR_GH, *policy.pass_env, *loop.pass_env]
    found = []
    for name, value in os.environ.items():
        is_secret = is_secret_name(name) or has_a_secrets_shape(value)
        if is_secret and not any(fnmatchcase(name, pattern) for pattern in passed):
            found.append(name)
    return found
