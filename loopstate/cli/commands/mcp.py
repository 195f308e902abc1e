"""Serve the gate and the guard to an agent, as an MCP server.

It speaks on standard input and output. Its tools are check, claim, guard,
finish, status, inbox_add, artifact_put and artifact_get. It needs the `mcp`
extra.
"""

from __future__ import annotations

from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError

EXAMPLE = "loopstate mcp"
FINDS_ITS_OWN_CALLER = True


def add_arguments(parser: Parser) -> None:
    pass


def run(args: Args) -> int:
    from importlib.util import find_spec

    if not find_spec("mcp"):
        raise LoopstateError("mcp needs an extra: in loopstate's clone, run `pip install '.[mcp]'`")
    from loopstate.agents import mcp_server
    from loopstate.agents.mcp_tools import Tools
    from loopstate.status.summary import status

    mcp_server.serve(Tools(args.repository, status))
    return 0
