"""Merge a run's branch, through the guard and the verify command.

The target moves only if all passes and its tip is unchanged. Otherwise
nothing changes.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.guard.disk_changes import current_branch
from loopstate.model.errors import LoopstateError

EXAMPLE = "loopstate land ci-sweeper --lease 7 --branch loop/ci-sweeper-7"


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.lease()
    parser.add_argument("--branch", metavar="NAME", help="the work (default: the current branch)")
    parser.add_argument("--into", metavar="NAME", help="default: main")
    parser.flag("--push", help="land on the remote's branch, not the local one")


def run(args: Args) -> int:
    from loopstate.work import worktrees
    from loopstate.work.land import Landing

    repo = args.repository()
    args.required_loop()
    worktrees.home(repo.site)  # refuses a folder outside git
    branch = args.branch or next(iter(current_branch(repo.site)), "HEAD")
    into = args.into or worktrees.main_branch(repo) or "main"
    if branch == into and not args.push:
        raise LoopstateError(
            f"this is {into} itself. Run `land` in the run's worktree, or give --branch."
        )
    commit = Landing(repo, args.caller(repo), branch, into, args.push).land()
    text = (
        f"{branch} landed on {into} as {commit[:12]}"
        if commit
        else f"{into} already has every commit of {branch}"
    )
    output.answer(
        args, {"landed": commit is not None, "branch": branch, "into": into, "commit": commit}, text
    )
    return 0
