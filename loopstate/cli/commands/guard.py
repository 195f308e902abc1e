"""Judge whether a loop may make a change.

By default the change is the working tree, with untracked files. With no loop
named, a person is at work, and everything is allowed.
"""

from __future__ import annotations

from collections.abc import Callable

from loopstate.cli import output
from loopstate.cli.arguments import Args, Parser
from loopstate.decide.change_rules import Change
from loopstate.guard import disk_changes, verdict
from loopstate.model.errors import LoopstateError
from loopstate.model.globs import expand_braces, split_commas
from loopstate.model.wording import plural
from loopstate.repository.files import Repository

EXAMPLE = "loopstate guard --loop ci-sweeper --staged"


def add_arguments(parser: Parser) -> None:
    parser.loop("--loop")
    parser.lease()
    parser.flag("--staged", help="judge the index")
    parser.add_argument("--base", metavar="REF", help="judge the commits since this ref")
    parser.paths("PATH", "judge these paths from the root, with commas between")
    parser.add_argument(
        "--action",
        choices=("commit", "merge", "auto-merge"),
        default="commit",
        help="default: commit",
    )


def run(args: Args) -> int:
    if args.staged + (args.base is not None) + bool(args.paths) > 1:
        raise LoopstateError("give only one of --staged, --base and --paths")
    if not args.named_loop():
        output.answer(
            args,
            {"loop": None, "allowed": True, "violations": []},
            "no loop is named, so a person is at work",
        )
        return 0
    return judge(args, lambda repo: _change(args, repo))


def _change(args: Args, repo: Repository) -> Change:
    if args.paths:
        names = [
            part.strip() for text in args.paths for part in split_commas(text.replace("\n", ","))
        ]
        names = [
            choice for name in names for choice in (expand_braces(name) if "{" in name else [name])
        ]
        change = disk_changes.of_paths(repo.site, [name for name in names if name])
    else:
        from loopstate.guard.git_changes import of_git

        change = of_git(repo.site, repo.policy.main_names, args.staged, args.base)
    change.branches, change.auto_merge = (
        disk_changes.current_branch(repo.site),
        args.action == "auto-merge",
    )
    if args.action != "commit":  # a merge also moves the branch that it goes into
        from loopstate.read.values.targets import target

        change.branches += [target(args.base)] if args.base else sorted(repo.policy.main_names)
    return change


def judge(args: Args, describe: Callable[[Repository], Change]) -> int:
    name = args.required_loop()
    try:
        change = describe(repo := args.repository())
        found = verdict.violations(repo, name, args.named_lease(), change)
    except LoopstateError as error:
        advice = (
            "The loop is blocked until this is repaired. "
            "To commit as a person, unset LOOPSTATE_LOOP."
        )
        raise LoopstateError(f"{error}\n{advice}") from None
    details = [{"reason": v.reason, "path": v.path, "message": v.message} for v in found]
    lines = [
        f"{name} may {'not ' * bool(found)}make this change to {plural(len(change.paths), 'file')}"
    ]
    lines += [violation.message.replace("\n", "\\n") for violation in found[:20]]
    lines += [f"… and {len(found) - 20:,} more; --json has all"] * (len(found) > 20)
    data = {"loop": name, "allowed": not found, "files": len(change.paths), "violations": details}
    output.answer(args, data, "\n".join(lines), "refused" if found else "ok")
    return 2 if found else 0
