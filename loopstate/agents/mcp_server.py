"""The tools, served over standard input and output. This needs the `mcp` extra."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from loopstate.agents.mcp_tools import Json, Tools
from loopstate.model.errors import LoopstateError
from loopstate.model.wording import redact
from loopstate.version import __version__

_INSTRUCTIONS = (
    "These tools are for a run of one of the loops in LOOP.md. Call check first, claim before you "
    "change anything, and finish last. Leave alone whatever is refused."
)


def serve(tools: Tools) -> None:
    server = MCPServer(
        "loopstate", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    for tool in (
        tools.check,
        tools.claim,
        tools.guard,
        tools.finish,
        tools.status,
        tools.inbox_add,
        tools.artifact_put,
        tools.artifact_get,
    ):
        server.add_tool(_explaining_errors(tool))
    server.run()


def _explaining_errors(tool: Callable[..., Json]) -> Callable[..., Json]:
    """Wrap a tool so that the agent sees our errors.

    The SDK hides the message of any error but its own.
    """

    @functools.wraps(tool)
    def call(**arguments: Any) -> Json:
        try:
            return tool(**arguments)
        except (LoopstateError, OSError) as error:
            raise ToolError(redact(str(error))) from None

    return call
