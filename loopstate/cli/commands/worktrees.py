"""List the worktrees that runs have left, or clean them up."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.clock import DAY
from loopstate.model.errors import LoopstateError
from loopstate.work import leftovers
from loopstate.work.leftovers import Leftover
from loopstate.work.rescue import KEPT_FOR

EXAMPLE = "loopstate worktrees --clean"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these, such as ci-sweeper-7")
    parser.flag("--clean", help="remove those whose run is over and whose work is merged")
    parser.flag("--force", help="with --clean, remove unsaved work too; it prints the way back")


def run(args: Args) -> int:
    if args.force and not args.clean:
        raise LoopstateError("--force goes with --clean")
    result = leftovers.review(args.repository(), args.names, args.clean, args.force)
    lines = [_describe(leftover, args.clean) for leftover in result.worktrees]
    output.report(args, result, "\n".join(lines) or "No worktrees.")
    return 0


def _describe(leftover: Leftover, cleaning: bool) -> str:
    notes = [leftover.state]
    if leftover.unsaved:
        notes.append(leftover.unsaved)
    if leftover.removed:
        notes.append("removed")
    elif cleaning:
        notes.append("kept")
    lines = [f"{leftover.name}: {', '.join(notes)}", f"  {leftover.path}"]
    if leftover.removed and leftover.commit:
        lines.append(f"  {leftover.branch} was at {leftover.commit[:12]}")
    if leftover.ways_back:
        lines.append(f"  For {KEPT_FOR / DAY:.0f} days you can get back")
        lines += [f"    {way}" for way in leftover.ways_back]
    return "\n".join(lines)
