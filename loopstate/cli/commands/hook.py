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
    if args.agent == "claude-code":
        return _claude_code(args)
    return _pre_push(args)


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
    except (LoopstateError, OSError) as error:
        denial = str(error)
    except Exception as error:
        denial = f"cannot read the hook's event: {error!r}"
    if not denial:
        return 0
    output.note(denial)
    if event.get("hook_event_name") == "Stop":  # there, 2 would make the agent go on
        return 1
    return 2


def _pre_push(args: Args) -> int:
    if not args.named_loop():
        return 0
    from loopstate.cli.commands.guard import judge
    from loopstate.guard.git_changes import of_push

    tips = _pushed_tips()
    return judge(args, lambda repo: of_push(repo, tips))


def _pushed_tips() -> dict[str, str]:
    """The commit that each of the remote's refs is to get."""
    # pre-commit reads git's lines itself, and passes on one of them in the environment.
    branch = os.environ.get("PRE_COMMIT_REMOTE_BRANCH")
    if branch:
        local_branch = os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD")
        return {branch: os.environ.get("PRE_COMMIT_TO_REF") or local_branch}
    tips = {}
    for line in sys.stdin:
        if len(line.split()) == 4:
            _local_ref, commit, remote_ref, _old_commit = line.split()
            tips[remote_ref] = commit
    return tips
