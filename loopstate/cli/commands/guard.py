"""Judge whether a loop may make a change.

By default the change is all that is uncommitted, with untracked files. With no
loop named, a person is at work, and everything is allowed.
"""

from __future__ import annotations

import os
from collections.abc import Callable

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.decide.change_rules import Change
from loopstate.globs import expand_braces, split_commas
from loopstate.guard import disk_changes, verdict
from loopstate.model.errors import LoopstateError, NeedsWsl
from loopstate.model.wording import plural
from loopstate.read.site import is_another_repository
from loopstate.repository.files import Repository
from loopstate.system.startup import ON_WINDOWS

EXAMPLE = "loopstate guard --loop ci-sweeper --staged"
_SHOWN = 20


def add_arguments(parser: Parser) -> None:
    parser.loop("--loop")
    parser.lease()
    parser.flag("--staged", help="judge only what is staged")
    parser.add_argument("--base", metavar="REF", help="judge the commits since this ref")
    parser.paths("PATH", "judge these paths from the root, with commas between")
    parser.add_argument(
        "--action",
        choices=("commit", "merge", "auto-merge"),
        default="commit",
        help="default: commit",
    )


def run(args: Args) -> int:
    scopes = [args.staged, args.base is not None, bool(args.paths)]
    if scopes.count(True) > 1:
        raise LoopstateError("give only one of --staged, --base and --paths")
    if not args.named_loop():
        output.answer(args, verdict.Judgement(), "no loop is named, so a person is at work")
        return 0
    return judge(args, lambda repo: _change(args, repo))


def _change(args: Args, repo: Repository) -> Change:
    if args.paths:
        change = disk_changes.of_paths(repo.site, _listed_paths(args.paths))
    else:
        change = _git_change(args, repo)
    change.branches = disk_changes.current_branch(repo.site)
    change.auto_merge = args.action == "auto-merge"
    if args.action != "commit":  # a merge also moves the branch that it goes into
        from loopstate.read.values.targets import target

        change.branches += [target(args.base)] if args.base else sorted(repo.policy.main_names)
    return change


def _git_change(args: Args, repo: Repository) -> Change:
    from loopstate.guard import git_changes

    if args.base is not None:
        return git_changes.of_commits(repo, args.base)
    return git_changes.of_uncommitted(repo, args.staged)


def _listed_paths(lists: list[str]) -> list[str]:
    paths = []
    for text in lists:
        for part in split_commas(text.replace("\n", ",")):
            path = part.strip()
            paths += expand_braces(path) if "{" in path else [path]
    return [path for path in paths if path]


def _leave_the_run() -> bool:
    """Drop the run's root if this is another repository.

    A run may use git in another repository, such as a test's. That one's own files count.
    """
    governing = os.environ.get("LOOPSTATE_ROOT")
    if not governing or not is_another_repository(governing, os.getcwd()):
        return False
    del os.environ["LOOPSTATE_ROOT"]
    return True


def _has_no_loops(args: Args, repo: Repository) -> bool:
    """Say whether there are no loop files, and none is expected.

    A caller who names the loop or the root expects loop files, and must hear of their lack.
    """
    is_named = args.loop or args.root or os.environ.get("LOOPSTATE_ROOT")
    return not is_named and not repo.reader.found_files


def judge(args: Args, describe: Callable[[Repository], Change]) -> int:
    name = args.required_loop()
    try:
        has_left_the_run = not args.root and not getattr(args, "paths", None) and _leave_the_run()
        repo = args.repository()
        if _has_no_loops(args, repo):
            output.answer(args, verdict.Judgement(name), "there are no loop files here to obey")
            return 0
        if ON_WINDOWS:
            raise NeedsWsl("Judging a loop's change")
        lease = args.lease if has_left_the_run else args.named_lease()
        judgement = verdict.judge(repo, name, lease, describe(repo))
    except LoopstateError as error:
        advice = (
            "The loop is blocked until this is repaired. "
            "To commit as a person, unset LOOPSTATE_LOOP."
        )
        raise LoopstateError(f"{error}\n{advice}") from None
    what = f"make this change to {plural(judgement.files, 'file')}"
    if judgement.allowed:
        output.answer(args, judgement, f"{name} may {what}")
        return 0
    lines = [f"{name} may not {what}"]
    for violation in judgement.violations[:_SHOWN]:
        lines.append(violation.message.replace("\n", "\\n"))
    if len(judgement.violations) > _SHOWN:
        lines.append(f"… and {len(judgement.violations) - _SHOWN:,} more; --json has all")
    output.answer(args, judgement, "\n".join(lines), "refused")
    return 2
