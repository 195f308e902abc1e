"""List the worktrees that runs have left, or clean them up."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError

EXAMPLE = "loopstate worktrees --clean"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these, such as ci-sweeper-7")
    parser.flag("--clean", help="remove those whose run is over and whose work is merged")
    parser.flag("--force", help="with --clean, also delete uncommitted and unmerged work")


def run(args: Args) -> int:
    from loopstate.work import worktrees

    if args.force and not args.clean:
        raise LoopstateError("--force goes with --clean")
    repo, rows, lines = args.repository(), [], []
    for each in worktrees.listing(repo):
        tree, name = each.tree, each.tree.path.rpartition("/")[2]
        if args.names and name not in args.names:
            continue
        removed = (
            args.clean and each.state != worktrees.RUNNING and (args.force or not each.unsaved)
        )
        if removed:
            worktrees.remove(repo, tree)
        rows.append(
            {
                "name": name,
                "path": tree.path,
                "branch": tree.branch,
                "base": tree.base,
                "loop": tree.loop,
                "lease": tree.lease,
                "state": each.state,
                "unsaved": each.unsaved or None,
                "removed": removed,
            }
        )
        notes = [each.state, each.unsaved, "removed" if removed else "kept" * args.clean]
        lines.append(f"{name}: {', '.join(filter(None, notes))}\n  {tree.path}")
    output.emit({"worktrees": rows}) if args.wants_json else output.say(
        "\n".join(lines) or "No worktrees."
    )
    return 0
