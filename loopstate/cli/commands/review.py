"""List the fixes that await you, show one, and accept or reject it.

Accepting merges a fix into main, if the guard and the `verify` command pass.
The reason for a rejection is told to the loop's next runs. You can also merge
or delete a fix's branch with git, which counts the same.
"""

from __future__ import annotations

from loopstate.cli import colours, output, proposal_text
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError
from loopstate.work import reviewing

EXAMPLE = (
    "loopstate review\nloopstate review 7\nloopstate review 7 --accept\n"
    "loopstate review 8 --reject 'We stay on version 4'"
)


def add_arguments(parser: Parser) -> None:
    parser.add_argument("id", nargs="?", type=int, metavar="ID", help="a proposal's number")
    ends = parser.add_mutually_exclusive_group()
    ends.add_argument("--accept", action="store_true", help="land it")
    ends.add_argument("--reject", metavar="REASON", help="drop it, and tell its loop why")
    parser.flag("--push", help="with --accept, land on the remote's branch, not the local one")
    parser.all()


def run(args: Args) -> int:
    if args.push and not args.accept:
        raise LoopstateError("--push goes with --accept")
    if args.all:
        return _list_all(args)
    if args.accept or args.reject is not None:
        return _settle(args)
    if args.id is None:
        result = reviewing.listing(args.repository())
        if args.wants_json:
            output.emit(result)
        else:
            colours.say_styled(proposal_text.table(result))
        return 0
    return _show(args)


def _list_all(args: Args) -> int:
    from loopstate.cli import everywhere

    if args.id is not None or args.accept or args.reject is not None:
        raise LoopstateError("--all only lists. Review a proposal in its own repository.")
    return everywhere.report(
        args,
        everywhere.in_each(args, reviewing.listing),
        lambda each: proposal_text.table(each) if each.proposals else [],
        "No proposal awaits review.",
    )


def _show(args: Args) -> int:
    repo = args.repository()
    shown = reviewing.show(repo, args.id)
    if args.wants_json:
        output.emit(shown)
    else:
        from loopstate.cli import pager

        pager.show(proposal_text.page(shown, repo.clock()), repo.site.here)
    return 0


def _settle(args: Args) -> int:
    args.require_person("accept or reject a proposal")
    if args.id is None:
        raise LoopstateError("name the proposal by its number. `loopstate review` lists them.")
    repo = args.repository()
    repo.require_sound_files()
    if args.accept:
        result = reviewing.accept(repo, args.id, args.push)
    else:
        result = reviewing.reject(repo, args.id, args.reject)
    lines = [f"proposal {result.id} is {result.state}: {result.title}"]
    if result.landed_as:
        where = "on the remote" if args.push else "here, and is yours to push"
        lines.append(f"It landed as {result.landed_as[:12]} {where}.")
    if result.kept:
        lines.append(result.kept)
    output.answer(args, result, "\n".join(lines))
    return 0
