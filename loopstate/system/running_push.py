"""The refs of the `git push` whose hook has started us. This loads psutil."""

from __future__ import annotations

import contextlib
import os

from loopstate.model.errors import LoopstateError
from loopstate.system.git import NETWORK_TIMEOUT, complaint, git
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


def updates(folder: str) -> dict[str, str] | None:
    """Each ref that it will change on the remote, with its source, or zeros if it is to be deleted.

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
    """What follows `push`. For an alias, git starts a second process with the words spelled out."""
    for process in ancestors():
        with contextlib.suppress(*GONE_OR_NOT_OURS):
            if process.name() == "git":
                words = process.cmdline()[1:]
                while words and words[0].startswith("-"):
                    del words[: 2 if words[0] in _TAKE_A_VALUE else 1]
                if words[:1] == ["push"]:
                    return words[1:]
    return None
