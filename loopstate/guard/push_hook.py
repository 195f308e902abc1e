"""The change of a push, from what git's pre-push hook is told."""

from __future__ import annotations

import contextlib
import os

from loopstate.decide.change_rules import Change
from loopstate.guard import git_changes
from loopstate.model.errors import LoopstateError
from loopstate.repository.files import Repository
from loopstate.system.git import NETWORK_TIMEOUT, commit_of, complaint, git
from loopstate.system.processes import GONE_OR_NOT_OURS, ancestors

_REHEARSAL = (
    "--dry-run",
    "--porcelain",
    "--no-quiet",
    "--no-verify",
    "--no-signed",
    "--recurse-submodules=no",
)
_LEFT_ALONE = ("=", "!")  # the flags of a ref that is up to date, and of one that is rejected
_TAKE_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


def change_of(repo: Repository, told: str) -> Change:
    """Describe a push. `told` is the hook's standard input. A hook manager may have used it up."""
    folder = repo.site.here
    tips, old_tips = {}, {}
    for line in told.split("\n"):
        words = line.rsplit(maxsplit=3)  # the first may hold spaces, as `main@{1 day ago}` does
        if len(words) == 4:
            _source, tip, ref, old_tip = words
            tips[ref], old_tips[ref] = tip, old_tip
    # Over a commit that we lack, a push is either forced or about to be rejected.
    is_behind = any(old.strip("0") and not commit_of(folder, old) for old in old_tips.values())
    if not tips or is_behind:
        updates = _updates(folder)
        if updates is not None:
            tips = updates
        elif not tips:
            tips = _named_by_pre_commit()
    return git_changes.of_push(repo, tips, old_tips or git_changes.last_fetched(repo, tips))


def _named_by_pre_commit() -> dict[str, str]:
    """Read the refs that pre-commit names.

    A person or CI may start `pre-commit run --hook-stage pre-push` with no push.
    """
    branch = os.environ.get("PRE_COMMIT_REMOTE_BRANCH")
    if not branch:
        return {}
    local_branch = os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD")
    return {branch: os.environ.get("PRE_COMMIT_TO_REF") or local_branch}


def _updates(folder: str) -> dict[str, str] | None:
    """Map each ref that the push will change to its source, or to zeros if it is to be deleted.

    git itself is asked, by a dry run of the same command. None if no push has started us.
    """
    arguments = _arguments()
    if arguments is None:
        return None
    end = arguments.index("--") if "--" in arguments else len(arguments)
    command = ("push", *arguments[:end], *_REHEARSAL, *arguments[end:])
    result = git(folder, *command, check=False, timeout=NETWORK_TIMEOUT)
    rows = [row.split("\t") for row in os.fsdecode(result.stdout).split("\n") if "\t" in row]
    if not rows:
        raise LoopstateError(f"git cannot say what this push sends: {complaint(result)}")
    found = {}
    for flag, refspec, *_summary in rows:
        source, _, ref = refspec.rpartition(":")
        if flag not in _LEFT_ALONE:
            found[ref] = source or "0"
    return found


def _arguments() -> list[str] | None:
    """Return what follows `push`.

    For an alias, git starts a second process with the words spelled out.
    """
    for process in ancestors():
        with contextlib.suppress(*GONE_OR_NOT_OURS):
            if process.name() == "git":
                words = process.cmdline()[1:]
                while words and words[0].startswith("-"):
                    del words[: 2 if words[0] in _TAKE_A_VALUE else 1]
                if words[:1] == ["push"]:
                    return words[1:]
    return None
