"""The gate and the guard, in another program's hook protocol.

It reads the event on standard input. `loopstate init --claude-hook
--git-hooks` installs both kinds.
"""

from __future__ import annotations

import json
import os
import sys

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError

EXAMPLE = "loopstate hook claude-code < event.json"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("agent", choices=("claude-code", "pre-push"), help="whose protocol")
    parser.loop("--loop")
    parser.lease()


def run(args: Args) -> int:
    return _claude_code(args) if args.agent == "claude-code" else _pre_push(args)


def _claude_code(args: Args) -> int:
    """Exit 1 would let the action through, so our own errors deny too."""
    event = {}
    try:
        from loopstate.agents import claude_code
        from loopstate.system.clock import Clock

        event = dict(json.load(sys.stdin.buffer))
        denial = claude_code.handle(
            event, args.root, Clock(args.now), args.named_loop(), args.named_lease()
        )
    except Exception as error:
        known = isinstance(error, LoopstateError | OSError)
        denial = str(error) if known else f"cannot read the hook's event: {error!r}"
    if not denial:
        return 0
    output.note(denial)
    return 1 if event.get("hook_event_name") == "Stop" else 2  # there, 2 makes the agent go on


def _pre_push(args: Args) -> int:
    if not args.named_loop():
        return 0
    from loopstate.cli.commands.guard import judge
    from loopstate.guard.git_changes import of_push

    # pre-commit reads git's lines itself, and passes on one of them in the environment.
    if branch := os.environ.get("PRE_COMMIT_REMOTE_BRANCH"):
        tip = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get(
            "PRE_COMMIT_LOCAL_BRANCH", "HEAD"
        )
        pushes = {branch: tip}
    else:
        pushes = {row[2]: row[1] for row in map(str.split, sys.stdin) if len(row) == 4}
    return judge(args, lambda repo: of_push(repo.site, repo.policy.main_names, pushes))
