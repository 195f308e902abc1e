"""How the index and the working tree differ from the last commit."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile

from loopstate.guard import trees
from loopstate.guard.trees import Differences
from loopstate.model.names import is_agent_setting
from loopstate.read.site import own_git_dir
from loopstate.system.files import read_bytes
from loopstate.system.git import NO_HOOKS, git, settings

# With other values, git takes a file for unchanged without a good look at it.
LOOK_AT_EVERY_FILE = (
    *("-c", "core.fsmonitor="),
    *("-c", "core.ignoreStat=false"),
    *("-c", "core.checkStat=default"),
    *("-c", "core.trustCtime=true"),
    *("-c", "core.untrackedCache=false"),
)
_WRITE_ONLY_THE_COPY = (*NO_HOOKS, "-c", "core.splitIndex=false")
_SKIPPED = "S"  # in `ls-files -v`, whose letter is small if the file is also assumed unchanged


def own_index() -> dict[str, str]:
    """`git commit -a` and `git commit FILE` hand their hooks a temporary index."""
    if "GIT_INDEX_FILE" not in os.environ:
        return {}
    return {"GIT_INDEX_FILE": os.path.abspath(os.environ["GIT_INDEX_FILE"])}


def staged(top: str, head: str) -> Differences:
    """`head` is "" before the first commit."""
    options = ("--cached", "--ita-invisible-in-index", *trees.RAW)
    start = head or trees.empty(top)
    return trees.parse(git(top, "diff-index", *options, start, "--", env=own_index()).stdout)


def being_merged(top: str) -> list[str]:
    """The commits being merged. In a clean merge, git names them only in the environment."""
    written = (read_bytes(f"{own_git_dir(top)}/MERGE_HEAD") or b"").decode().split()
    named = [key.removeprefix("GITHEAD_") for key in os.environ if key.startswith("GITHEAD_")]
    return written or named


def unstaged(top: str) -> list[str]:
    """The files that differ from the index, and those that are neither tracked nor ignored.

    git is given a copy of the index, without the marks that tell it to overlook a file.
    """
    index = own_index().get("GIT_INDEX_FILE", f"{own_git_dir(top)}/index")
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.suppress(FileNotFoundError):  # nothing was ever staged
            shutil.copy2(index, f"{folder}/index")  # git compares its time with the files'

        def ask(*args: str, paths: list[str] | None = None) -> bytes:
            names = b"".join(os.fsencode(path) + b"\0" for path in paths or [])
            copy = {"GIT_INDEX_FILE": f"{folder}/index"}
            options = (*LOOK_AT_EVERY_FILE, *_WRITE_ONLY_THE_COPY)
            return git(top, *options, *args, input=names, env=copy).stdout

        for option, paths in _marks(top, trees.fields(ask("ls-files", "-v", "-z"))).items():
            if paths:
                ask("update-index", option, "-z", "--stdin", paths=paths)
        ask("update-index", "-q", "--unmerged", "--refresh")
        changed = trees.parse(ask("diff-files", *trees.RAW))
        return [*changed, *trees.fields(ask("ls-files", "-z", "--others", "--exclude-standard"))]


def _marks(top: str, rows: list[str]) -> dict[str, list[str]]:
    """Each option that takes a mark off, with the files that need it."""
    assumed, skipped = [], []
    for row in rows:
        letter, _, path = row.partition(" ")
        if letter in ("h", "s"):
            assumed.append(path)
        if letter.upper() == _SKIPPED and not _is_hidden_by_run(top, path):
            skipped.append(path)
    if skipped and settings(top, "core.sparseCheckout", "bool")[-1:] == ["true"]:
        skipped = [path for path in skipped if os.path.lexists(f"{top}/{path}")]
    return {"--no-assume-unchanged": assumed, "--no-skip-worktree": skipped}


def _is_hidden_by_run(top: str, path: str) -> bool:
    """`run` adds an agent's hooks to its worktree, and they are not the run's work."""
    is_in_a_runs_worktree = os.path.dirname(top).endswith("/.loopstate/worktrees")
    return is_in_a_runs_worktree and (is_agent_setting(path) or path.endswith("/.gitignore"))
