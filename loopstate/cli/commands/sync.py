"""Bring loop-run-log.md up to date, and commit it if asked.

It also sends waiting results and notifications. The commit goes to main,
and holds only the log and the loops' notes. If main refuses it, it goes to
the branch loop/records, which has one standing pull request.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.inbox import sending
from loopstate.model.errors import LoopstateError
from loopstate.model.wording import plural
from loopstate.repository.files import Repository
from loopstate.system import ci
from loopstate.work.sync import sync

EXAMPLE = "loopstate sync\nloopstate sync --commit --push"


def add_arguments(parser: Parser) -> None:
    parser.flag("--commit", help="commit the log and the notes to main")
    parser.flag("--push", help="with --commit, to the remote's main")


def run(args: Args) -> int:
    if args.push and not args.commit:
        raise LoopstateError("--push goes with --commit")
    repo = args.repository()
    repo.require_files()
    if args.commit:
        repo.require_no_try("commit to main")
    try:
        synced = sync(repo, args.commit, args.push)
    finally:
        _notify(repo, keeps_checkout_clean=args.commit or ci.is_in_a_job())
    text = f"{plural(synced.added, 'line')} added to {repo.log.name}"
    if synced.branch:
        text += f"\nmain refuses the push, so the records wait on the branch {synced.branch}"
        text += f"\nmerge {synced.url or 'it'} when you like"
    elif synced.pushed:
        text += f"\ncommitted and pushed as {(synced.commit or '')[:12]}"
    elif synced.commit:
        text += f"\ncommitted as {synced.commit[:12]}"
    elif args.commit:
        text += "\nmain already has every line"
    output.answer(args, synced, text)
    return 0


def _notify(repo: Repository, keeps_checkout_clean: bool) -> None:
    """Send the notifications that wait.

    On a CI runner this may be the last call, whether or not the push has worked.
    """
    try:
        trouble = sending.send(repo.fresh(), shows_whole_inbox=not keeps_checkout_clean).trouble
    except (LoopstateError, OSError) as error:
        trouble = str(error)
    if trouble:
        repo.warn(f"a notification is not sent yet: {trouble}")
