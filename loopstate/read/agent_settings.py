"""The paths of every agent's settings, which no loop may change.

Each adapter lists its own, as `SETTINGS`. The guard is a layer below the adapters, and runs before
each edit, so it reads those lists from their source as data, and keeps them in the cache.
"""

from __future__ import annotations

import os
from functools import cache

from loopstate.model.terms import AgentName
from loopstate.read.cache import Cache

_ADAPTERS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "agents", "adapters")


@cache
def agent_settings() -> list[str]:
    kept = Cache(_ADAPTERS)
    paths: list[str] | None = kept.load("agent settings", key="")
    if paths is None:
        paths = [path for agent in AgentName for path in _listed_by(agent)]
        kept.save("agent settings", key="", value=paths)
    return paths


def _listed_by(agent: AgentName) -> list[str]:
    import ast

    with open(f"{_ADAPTERS}/{agent.replace('-', '_')}.py", "rb") as source:
        module = ast.parse(source.read())
    for line in module.body:
        if (
            isinstance(line, ast.AnnAssign)
            and line.value
            and ast.unparse(line.target) == "SETTINGS"
        ):
            return list(ast.literal_eval(line.value))
    raise LookupError(f"the adapter for {agent} has no line `SETTINGS: tuple[str, ...] = (...)`")
